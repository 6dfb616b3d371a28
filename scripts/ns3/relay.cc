// Packet-level reference for the "relay" experiment (ns-3.37). Simulation only.
// README.md describes the experiment. Prints one line of JSON.
// On the wire a packet is its payload + 2 (PPP) + 20 (IP) + 8 (UDP) or 32 (TCP with timestamps) bytes.
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/network-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/traffic-control-module.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <random>

using namespace ns3;

namespace {

struct Link { double upBps, downBps, latencyMs; uint32_t bufferBytes; };
struct Update { int64_t bornNs; uint32_t sender; };  // the first bytes of each update's payload
struct End { Ptr<Socket> socket; Ptr<PointToPointNetDevice> device; };
struct Stream { Ptr<Socket> socket; std::vector<uint8_t> unread; };  // one end of a TCP connection

const uint16_t PORT = 9000;
const uint32_t MAX_PAYLOAD = 1400, OVERHEAD = 30, BACKGROUND_WIRE = 1000, SEGMENT = 1448;
const uint32_t BASE = 0x0a000000;  // end i is BASE + 4i + 2; its port on the core is BASE + 4i + 1
const double BIN = 1e-3;           // delay histogram: bin k covers exp(k BIN) .. exp((k+1) BIN) ns

std::string layout = "server", mode = "immediate", pattern = "periodic", core = "ideal", transport = "udp";
uint32_t groups = 5, groupSize = 25, payload = 64, seed = 1;
double rateHz = 10, tickHz = 20, backgroundBps = 0, warmupS = 1, measureS = 5;
double playerLossShare = 0, stepFromS = 0, stepUntilS = 0, stepBackgroundBps = 0;
int tracedPlayer = -1;
Link playerLink{1e8, 1e8, 1, 262144}, hostLink{1e9, 1e9, 1, 262144};
bool peer, mirrors, mesh, batched, poisson, tcp, freshEcho = false, printHistogram = false;
uint32_t players;
Time from, until, stop, lastTick, stepFrom, stepUntil;
std::mt19937_64 rng;
std::vector<End> ends;  // the players, then the dedicated servers
std::vector<uint32_t> hostOf;  // per player
std::vector<Ptr<NetDevice>> corePorts;
std::map<std::pair<uint32_t, uint32_t>, Stream> streams;  // by (own end, other end)
std::map<std::pair<uint32_t, uint32_t>, std::vector<Update>> pending;  // by (host, group): updates that wait for the host tick
std::vector<uint64_t> histogram(30000);
uint64_t expected, delivered, offeredBytes, hostTxBytes, playerRxBytes, packets;
double delaySumNs;

double Uniform() { return std::uniform_real_distribution<>()(rng); }
Time Exponential(double hz) { return Seconds(std::exponential_distribution<>(hz)(rng)); }
bool Measured(Time t) { return t >= from && t < until; }
uint32_t Servers() { return peer || mesh ? 0 : mirrors ? 2 : 1; }
uint32_t Hosts() { return mesh ? players : peer ? groups : Servers(); }
uint32_t Host(uint32_t nth) { return mesh ? nth : peer ? nth * groupSize : players + nth; }
bool IsHost(uint32_t i) { return i >= players || hostOf[i] == i; }
Ipv4Address AddressOf(uint32_t i) { return Ipv4Address(BASE + 4 * i + 2); }
void Count(uint64_t* bytes, Ptr<const Packet> p) { if (Measured(Simulator::Now())) *bytes += p->GetSize(); }

void Send(uint32_t src, uint32_t dst, const Update* updates, uint32_t n) {
  static uint8_t bytes[MAX_PAYLOAD];
  for (uint32_t k = 0; k < n; k++) std::memcpy(bytes + k * payload, updates + k, sizeof(Update));
  packets++;
  if (tcp) {
    // Only whole updates enter the stream; the rest are lost. Writes made at one instant share segments.
    Ptr<Socket> socket = streams.at({src, dst}).socket;
    uint32_t fit = std::min(n, socket->GetTxAvailable() / payload);
    if (fit > 0) NS_ABORT_MSG_IF(socket->Send(Create<Packet>(bytes, fit * payload)) < 0, "a TCP write failed");
  } else {
    ends[src].socket->SendTo(Create<Packet>(bytes, n * payload), 0, InetSocketAddress(AddressOf(dst), PORT));
  }
}

void Deliver(const Update& u) {
  if (!Measured(NanoSeconds(u.bornNs))) return;
  double ns = Simulator::Now().GetNanoSeconds() - u.bornNs;
  delivered++;
  delaySumNs += ns;
  histogram.at(std::log(ns) / BIN)++;
}

// The players of groups [first, last) that a host reaches over the network, freshly shuffled.
std::vector<uint32_t> Receivers(uint32_t host, uint32_t first, uint32_t last) {
  std::vector<uint32_t> r;
  for (uint32_t i = first * groupSize; i < last * groupSize; i++) if (i != host && (mesh || hostOf[i] == host)) r.push_back(i);
  std::shuffle(r.begin(), r.end(), rng);
  return r;
}

void AtHost(uint32_t host, const Update& u) {
  uint32_t group = u.sender / groupSize;
  if (host < players && u.sender != host) Deliver(u);
  if (mesh && u.sender != host) return;
  std::vector<uint32_t> targets;
  if (batched) pending[{host, group}].push_back(u);
  else targets = Receivers(host, group, group + 1);
  // The copy for the other mirror takes any place among the deliveries.
  if (mirrors && hostOf[u.sender] == host)
    targets.insert(targets.begin() + size_t(Uniform() * (targets.size() + 1)), 2 * players + 1 - host);
  for (uint32_t r : targets) if (r != u.sender) Send(host, r, &u, 1);
}

// An aggregate leaves out the receiver's own updates and is split between whole updates.
void Tick(uint32_t host, uint32_t first, uint32_t last) {
  for (uint32_t r : Receivers(host, first, last)) {
    std::vector<Update> out;
    for (const Update& u : pending[{host, r / groupSize}]) if (u.sender != r) out.push_back(u);
    for (size_t k = 0, fit = MAX_PAYLOAD / payload; k < out.size(); k += fit)
      Send(host, r, &out[k], std::min(fit, out.size() - k));
  }
  for (uint32_t g = first; g < last; g++) pending[{host, g}].clear();
  if (Simulator::Now() < lastTick) Simulator::Schedule(Seconds(1 / tickHz), &Tick, host, first, last);
}

// Handles the whole updates among `size` bytes and returns how many bytes they took.
size_t Unpack(uint32_t self, const uint8_t* bytes, size_t size) {
  size_t at = 0;
  for (; at + payload <= size; at += payload) {
    Update u;
    std::memcpy(&u, bytes + at, sizeof u);
    IsHost(self) ? AtHost(self, u) : Deliver(u);
  }
  return at;
}

void ReceiveDatagrams(uint32_t self, Ptr<Socket> socket) {
  uint8_t bytes[MAX_PAYLOAD];
  while (Ptr<Packet> p = socket->Recv()) Unpack(self, bytes, p->CopyData(bytes, sizeof bytes));
}

// Updates are frames of one fixed size, so one that straddles two segments waits for the second.
void ReceiveStream(uint32_t self, Stream* stream, Ptr<Socket> socket) {
  std::vector<uint8_t>& unread = stream->unread;
  while (Ptr<Packet> p = socket->Recv()) {
    size_t had = unread.size();
    unread.resize(had + p->GetSize());
    p->CopyData(unread.data() + had, p->GetSize());
  }
  unread.erase(unread.begin(), unread.begin() + Unpack(self, unread.data(), unread.size()));
}

void Emit(uint32_t i) {
  if (Simulator::Now() >= stop) return;
  Update u{Simulator::Now().GetNanoSeconds(), i};
  if (Measured(Simulator::Now())) expected += groupSize - 1;
  IsHost(i) ? AtHost(i, u) : Send(i, hostOf[i], &u, 1);
  Simulator::Schedule(poisson ? Exponential(rateHz) : Seconds(1 / rateHz), &Emit, i);
}

void Background(uint32_t host);

// Draws the next background packet. A Poisson stream has no memory, so the draw restarts where the rate changes.
void ScheduleBackground(uint32_t host) {
  Time now = Simulator::Now();
  double bps = now >= stepFrom && now < stepUntil ? stepBackgroundBps : backgroundBps;
  Time change = now < stepFrom ? stepFrom : now < stepUntil ? stepUntil : Time::Max();
  Time next = bps > 0 ? now + Exponential(bps / (8 * BACKGROUND_WIRE)) : Time::Max();
  if (next < change) Simulator::Schedule(next - now, &Background, host);
  else if (change < stop) Simulator::Schedule(change - now, &ScheduleBackground, host);
}

void Background(uint32_t host) {  // always UDP, sent to an address nobody has, so the core discards it
  if (Simulator::Now() >= stop) return;
  ends[host].socket->SendTo(Create<Packet>(BACKGROUND_WIRE - OVERHEAD), 0, InetSocketAddress(AddressOf(ends.size()), PORT));
  ScheduleBackground(host);
}

// The ideal core: zero delay, O(1) per packet. (--core=ip uses ns-3's IP stack, O(ports) per packet.)
bool Forward(Ptr<NetDevice>, Ptr<const Packet> p, uint16_t protocol, const Address&) {
  Ipv4Header ip;
  p->PeekHeader(ip);
  uint32_t i = (ip.GetDestination().Get() - BASE) / 4;
  return i < corePorts.size() && corePorts[i]->Send(p->Copy(), corePorts[i]->GetBroadcast(), protocol);
}

// Addresses are set by hand: Ipv4AddressHelper would install fq_codel.
uint32_t AddInterface(Ptr<NetDevice> device, Ipv4Address address) {
  Ptr<Ipv4> ip = device->GetNode()->GetObject<Ipv4>();
  uint32_t index = ip->AddInterface(device);
  ip->AddAddress(index, Ipv4InterfaceAddress(address, Ipv4Mask("/30")));
  ip->SetUp(index);
  return index;
}

void Build() {
  Ipv4StaticRoutingHelper routing;
  InternetStackHelper stack;
  stack.SetIpv6StackInstall(false);
  stack.SetRoutingHelper(routing);
  Ptr<Node> router = CreateObject<Node>();
  if (core == "ip") stack.Install(router);
  for (uint32_t i = 0; i < players + Servers(); i++) {
    const Link& link = IsHost(i) ? hostLink : playerLink;
    Ptr<Node> node = CreateObject<Node>();
    stack.Install(node);
    PointToPointHelper p2p;
    p2p.DisableFlowControl();  // only the device's own queue drops
    p2p.SetQueue("ns3::DropTailQueue", "MaxSize", QueueSizeValue(QueueSize(BYTES, link.bufferBytes)));
    p2p.SetChannelAttribute("Delay", TimeValue(Seconds(link.latencyMs / 1e3)));
    NetDeviceContainer pair = p2p.Install(node, router);
    auto up = DynamicCast<PointToPointNetDevice>(pair.Get(0)), down = DynamicCast<PointToPointNetDevice>(pair.Get(1));
    up->SetDataRate(DataRate(uint64_t(link.upBps)));
    down->SetDataRate(DataRate(uint64_t(link.downBps)));
    Ipv4Address gateway(BASE + 4 * i + 1);
    uint32_t index = AddInterface(up, AddressOf(i));
    routing.GetStaticRouting(node->GetObject<Ipv4>())->SetDefaultRoute(gateway, index);
    if (core == "ip") AddInterface(down, gateway);
    else down->SetReceiveCallback(MakeCallback(&Forward));
    corePorts.push_back(down);

    Ptr<Socket> socket = Socket::CreateSocket(node, UdpSocketFactory::GetTypeId());
    socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
    socket->SetRecvCallback(MakeBoundCallback(&ReceiveDatagrams, i));
    ends.push_back({socket, up});
    if (i < players) up->TraceConnectWithoutContext("PhyRxEnd", MakeBoundCallback(&Count, &playerRxBytes));
    if (IsHost(i)) {
      up->TraceConnectWithoutContext("MacTx", MakeBoundCallback(&Count, &offeredBytes));
      up->TraceConnectWithoutContext("PhyTxEnd", MakeBoundCallback(&Count, &hostTxBytes));
    }
  }
}

void TraceSegment(const char* end, Ptr<const Packet> data, const TcpHeader& header, Ptr<const TcpSocketBase>) {
  std::cerr << std::fixed << Simulator::Now().GetSeconds() << " " << end << " data=" << data->GetSize()
            << " tcp_header=" << header.GetSerializedSize() << " " << header << "\n";
}

template <class T> void TraceValue(std::string label, T, T value) {
  std::cerr << std::fixed << Simulator::Now().GetSeconds() << " " << label << "=" << value << "\n";
}

void Trace(const char* end, Ptr<Socket> socket) {
  socket->TraceConnectWithoutContext("Tx", MakeBoundCallback(&TraceSegment, end));
  socket->TraceConnect("RTO", end + std::string(" rto"), MakeCallback(&TraceValue<Time>));
  socket->TraceConnect("CongestionWindow", end + std::string(" cwnd"), MakeCallback(&TraceValue<uint32_t>));
  socket->TraceConnect("CongState", end + std::string(" state"), MakeCallback(&TraceValue<TcpSocketState::TcpCongState_t>));
}

// ns-3 moves the timestamp it echoes only after a pure ack. An end that always piggybacks its acks echoes an ever
// older one, which inflates the other end's RTT and timeout without bound. This counts every ack sent.
struct FreshEcho : TcpSocketBase {
  static void NoteAck(TcpSocketBase* socket, Ptr<const Packet>, const TcpHeader& header, Ptr<const TcpSocketBase>) {
    socket->*(&FreshEcho::m_highTxAck) = header.GetAckNumber();
  }
};

void Broken(Ptr<Socket>) { NS_ABORT_MSG("a TCP connection ran out of retries"); }

void Established(uint32_t self, uint32_t other, Ptr<Socket> socket) {
  Stream* stream = &(streams[{self, other}] = {socket, {}});
  socket->SetRecvCallback(MakeBoundCallback(&ReceiveStream, self, stream));
  socket->SetCloseCallbacks(MakeCallback(&Broken), MakeCallback(&Broken));
  if (freshEcho)
    socket->TraceConnectWithoutContext("Tx", MakeBoundCallback(&FreshEcho::NoteAck, PeekPointer(DynamicCast<TcpSocketBase>(socket))));
  if (int(IsHost(self) ? other : self) == tracedPlayer) Trace(IsHost(self) ? "host" : "player", socket);
}

void Accepted(uint32_t host, Ptr<Socket> socket, const Address& player) {
  Established(host, (InetSocketAddress::ConvertFrom(player).GetIpv4().Get() - BASE) / 4, socket);
}

// Opens a connection between each two ends that talk, one at a time, so that no handshake queues and skews the first RTT.
void ConnectAll() {
  Config::SetDefault("ns3::TcpSocket::TcpNoDelay", BooleanValue(true));
  Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(SEGMENT));
  Config::SetDefault("ns3::TcpSocketBase::MinRto", TimeValue(MilliSeconds(200)));
  auto open = [](uint32_t i) { return Socket::CreateSocket(ends[i].device->GetNode(), TcpSocketFactory::GetTypeId()); };
  for (uint32_t i = 0; i < ends.size(); i++) {
    if (!IsHost(i)) continue;
    Ptr<Socket> listener = open(i);
    listener->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
    listener->Listen();
    listener->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(), MakeBoundCallback(&Accepted, i));
  }
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t i = 0; i < players; i++) {
    if (!IsHost(i)) pairs.push_back({i, hostOf[i]});
    for (uint32_t other = i / groupSize * groupSize; mesh && other < i; other++) pairs.push_back({i, other});
  }
  if (mirrors) pairs.push_back({players, players + 1});
  for (auto [i, host] : pairs) {
    Ptr<Socket> socket = open(i);
    socket->SetConnectCallback(MakeBoundCallback(&Established, i, host), MakeCallback(&Broken));
    socket->Connect(InetSocketAddress(AddressOf(host), PORT));
    Simulator::Run();
    NS_ABORT_MSG_UNLESS(streams.count({i, host}) && streams.count({host, i}), "a TCP handshake failed");
  }
}

// A packet is lost as it arrives, so it has used the link. Peer hosts are on the host link, which loses nothing.
void AddRandomLoss() {
  for (uint32_t i = 0; i < players; i++) {
    if (IsHost(i)) continue;
    for (Ptr<PointToPointNetDevice> device : {ends[i].device, DynamicCast<PointToPointNetDevice>(corePorts[i])}) {
      Ptr<RateErrorModel> loss = CreateObject<RateErrorModel>();
      loss->SetUnit(RateErrorModel::ERROR_UNIT_PACKET);
      loss->SetRate(playerLossShare);
      device->SetReceiveErrorModel(loss);
    }
  }
}

// All times count from now, when sending starts.
void StartSending() {
  Time start = Simulator::Now();
  from = start + Seconds(warmupS), until = start + Seconds(warmupS + measureS);
  stepFrom = start + Seconds(stepFromS), stepUntil = start + Seconds(stepUntilS);
  // Sources go on a little past the window, so its last updates meet normal traffic; then all queues drain.
  // TCP needs longer: later segments are what reveals a loss, and a retransmission can come very late.
  stop = until + Seconds((batched ? 1 / tickHz : 0) + 2e-3 * (playerLink.latencyMs + hostLink.latencyMs) + (tcp ? 1 : 0));
  lastTick = stop + Seconds(tcp ? 120 : 10);
  for (uint32_t i = 0; i < players; i++)
    Simulator::Schedule(poisson ? Exponential(rateHz) : Seconds(Uniform() / rateHz), &Emit, i);
  for (uint32_t h = 0; h < Hosts(); h++) {
    if (batched) Simulator::Schedule(Seconds(Uniform() / tickHz), &Tick, Host(h), peer ? h : 0, peer ? h + 1 : groups);
    ScheduleBackground(Host(h));
  }
}

double QuantileMs(double q) {
  uint64_t seen = 0;
  for (size_t k = 0; k < histogram.size(); k++)
    if ((seen += histogram[k]) >= q * delivered) return std::exp((k + 0.5) * BIN) / 1e6;
  return 0;
}

rusage Usage() { rusage r; getrusage(RUSAGE_SELF, &r); return r; }
double CpuS() { rusage r = Usage(); return r.ru_utime.tv_sec + r.ru_stime.tv_sec + (r.ru_utime.tv_usec + r.ru_stime.tv_usec) / 1e6; }

}  // namespace

int main(int argc, char** argv) {
  CommandLine cmd;
  cmd.AddValue("layout", "server | peer | mirrors | mesh", layout);
  cmd.AddValue("mode", "immediate | batched", mode);
  cmd.AddValue("pattern", "periodic | poisson", pattern);
  cmd.AddValue("transport", "udp | tcp", transport);
  cmd.AddValue("tcp_fresh_echo", "1 corrects ns-3's stale timestamp echo (README.md)", freshEcho);
  cmd.AddValue("core", "ideal | ip", core);
  cmd.AddValue("groups", "", groups);
  cmd.AddValue("group_size", "", groupSize);
  cmd.AddValue("payload_bytes", "16..1400", payload);
  cmd.AddValue("rate_hz", "", rateHz);
  cmd.AddValue("host_tick_hz", "batched only", tickHz);
  for (auto [name, link] : {std::pair<std::string, Link*>{"player", &playerLink}, {"host", &hostLink}}) {
    cmd.AddValue(name + "_up_bps", "", link->upBps);
    cmd.AddValue(name + "_down_bps", "", link->downBps);
    cmd.AddValue(name + "_latency_ms", "one way, to the core", link->latencyMs);
    cmd.AddValue(name + "_buffer_bytes", "per direction; excludes the packet being sent", link->bufferBytes);
  }
  cmd.AddValue("background_bps", "per host, on the wire", backgroundBps);
  cmd.AddValue("player_loss_share", "random loss on each player's link, each direction", playerLossShare);
  cmd.AddValue("step_from_s", "from the start of sending", stepFromS);
  cmd.AddValue("step_until_s", "from the start of sending", stepUntilS);
  cmd.AddValue("step_background_bps", "replaces background_bps during the step", stepBackgroundBps);
  cmd.AddValue("warmup_s", "", warmupS);
  cmd.AddValue("measure_s", "", measureS);
  cmd.AddValue("seed", "", seed);
  cmd.AddValue("histogram", "also print the delay histogram", printHistogram);
  cmd.AddValue("trace_player", "print the TCP segments of this player's connection to stderr", tracedPlayer);
  cmd.Parse(argc, argv);
  peer = layout == "peer", mirrors = layout == "mirrors", mesh = layout == "mesh";
  batched = mode == "batched", poisson = pattern == "poisson", tcp = transport == "tcp";
  NS_ABORT_IF(mesh && batched);
  NS_ABORT_IF(!(peer || mirrors || mesh || layout == "server") || !(batched || mode == "immediate") || !(poisson || pattern == "periodic"));
  NS_ABORT_IF(payload < sizeof(Update) || payload > MAX_PAYLOAD || groupSize < 2);
  NS_ABORT_IF(!(tcp || transport == "udp") || playerLossShare < 0 || playerLossShare >= 1);
  NS_ABORT_IF(stepFromS < 0 || stepUntilS < stepFromS || stepBackgroundBps < 0);

  rng.seed(seed);
  RngSeedManager::SetRun(seed);  // random loss draws from ns-3's own generator
  players = groups * groupSize;
  for (uint32_t i = 0; i < players; i++) hostOf.push_back(Host(mesh ? i : peer ? i / groupSize : i % Servers()));
  if (mirrors) std::shuffle(hostOf.begin(), hostOf.end(), rng);
  Build();
  if (tcp) ConnectAll();
  if (playerLossShare > 0) AddRandomLoss();
  StartSending();

  double setupS = CpuS();
  Simulator::Run();
  double runS = CpuS() - setupS;
  for (const End& e : ends)
    NS_ABORT_MSG_IF(e.device->GetNode()->GetObject<TrafficControlLayer>()->GetRootQueueDiscOnDevice(e.device), "queue disc");

  NS_ABORT_MSG_IF(delivered == 0, "no update was delivered");
  std::printf("{\"mean_ms\":%.6f,\"p50_ms\":%.4f,\"p95_ms\":%.4f,\"p99_ms\":%.4f,\"loss_share\":%.7f,"
              "\"host_tx_bytes_per_s\":%.1f,\"player_rx_bytes_per_s\":%.1f,\"host_up_offered_util\":%.5f,"
              "\"deliveries\":%lu,\"packets\":%lu,\"setup_cpu_s\":%.3f,\"run_cpu_s\":%.3f,\"peak_rss_mib\":%.1f,\"histogram\":[",
              delaySumNs / delivered / 1e6, QuantileMs(.5), QuantileMs(.95), QuantileMs(.99), 1 - double(delivered) / expected,
              hostTxBytes / measureS, playerRxBytes / measureS, 8 * offeredBytes / measureS / Hosts() / hostLink.upBps,
              delivered, packets, setupS, runS, Usage().ru_maxrss / 1024.0);
  const char* comma = "";
  for (size_t k = 0; printHistogram && k < histogram.size(); k++)
    if (histogram[k]) std::printf("%s[%zu,%lu]", comma, k, histogram[k]), comma = ",";
  std::printf("]}\n");
  std::fflush(stdout);
  std::_Exit(0);  // skip ns-3's teardown
}
