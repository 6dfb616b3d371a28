// Plays the hex map. The data's layout is in src/experiment/replay/mod.rs.
(() => {
  const root = document.getElementById("replay");
  const find = (selector) => root.querySelector(selector);
  const [slider, button, colouring, workload] = ["input", ".play", ".colouring", ".workload"].map(find);
  // Mirrors, shards and peers are not places, and have no borders.
  const PART = root.dataset.part, HAS_PLACES = colouring.value === "region", TITLE = PART[0].toUpperCase() + PART.slice(1);
  const panes = [...root.querySelectorAll(".pane")].map((pane) => ({
    box: pane, choice: pane.querySelector("select"), canvas: pane.querySelector("canvas"), status: pane.querySelector(".status"),
  }));
  const REGIONS = root.dataset.colours.split(" ");
  const DENSITY = root.dataset.density.split(" ");
  const BELOW = ["#eaf3fa", "#9ecae1", "#2f7ebc"], ABOVE = ["#fdae61", "#d55e00", "#7f2704"];
  const SIGNS = { peer: "Super-peer of", split: "Just split off:", merge: "Just merged:", failure: "Host just lost or replaced in" };
  const ROOT_3 = Math.sqrt(3);
  // Corner k and corner k + 1 bound the edge that faces the neighbour at 60k degrees.
  const CORNERS = [0, 1, 2, 3, 4, 5, 6].map((k) => [Math.cos, Math.sin].map((f) => f(((k - 0.5) * Math.PI) / 3)));
  const count = (value, noun) => `${value.toLocaleString("en")} ${noun}${value === 1 ? "" : "s"}`;
  const short = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
  // The slider stops at every frame, and at every moment at which something happened.
  let stops, sources, sparsest, densest, timer, isTimeChosen;

  // Regions much smaller than the hexagons cannot be drawn.
  const isShattered = (frame) => !HAS_PLACES || frame.region_count > Math.max(40, 2 * frame.tiles.length);

  function blend(stops, share) {
    const along = Math.min(Math.max(share, 0), 1) * (stops.length - 1), at = Math.min(Math.floor(along), stops.length - 2);
    const channel = (stop, k) => parseInt(stops[stop].slice(k, k + 2), 16);
    return `rgb(${[1, 3, 5].map((k) => Math.round(channel(at, k) + (channel(at + 1, k) - channel(at, k)) * (along - at)))})`;
  }

  const isDown = (frame, region) => frame.down.includes(region);
  const isDark = (frame, tile) => isDown(frame, tile[2]) && (HAS_PLACES || PART === "server");

  // An event is marked from its own moment, for about as long as a frame lasts.
  function marksAt(pane, time) {
    const { frames } = pane.replay, lasts = frames.at(-1).time_s / Math.max(1, frames.length - 1);
    const events = frames.flatMap((frame) => frame.marks.filter(([sign, , , , at = frame.time_s]) => sign !== "peer" && at <= time && time - at <= 0.999 * lasts));
    return HAS_PLACES ? pane.frame.marks.filter(([sign]) => sign === "peer").concat(events) : [];
  }

  function colour([, players, region, , busiest]) {
    if (colouring.value === "region") return REGIONS[region % REGIONS.length];
    if (colouring.value === "density") return blend(DENSITY, Math.log(players / sparsest) / Math.log(densest / sparsest));
    return busiest > 100 ? blend(ABOVE, busiest / 100 - 1) : blend(BELOW, busiest / 100);
  }

  // From metres to the canvas, whose y runs down.
  const place = ({ replay, scale }, x, y) => [x * scale, (replay.size_m[1] - y) * scale];
  const placeMark = (pane, [, , x, y]) => place(pane, (x * pane.replay.size_m[0]) / 1000, (y * pane.replay.size_m[1]) / 1000);

  function placeTile(pane, tile) {
    const { columns, tile_radius_m: radius } = pane.replay, row = Math.floor(tile / columns);
    return place(pane, ((tile % columns) + (row % 2) / 2) * ROOT_3 * radius, row * 1.5 * radius);
  }

  function draw(pane) {
    const { replay, canvas } = pane, { columns, size_m: [width, height] } = replay;
    const time = stops[slider.value], frame = (pane.frame = replay.frames.findLast((it) => it.time_s <= time) ?? replay.frames[0]);
    pane.marks = marksAt(pane, time);
    pane.scale = Math.min(pane.box.clientWidth / width, Math.max(280, Math.min(innerHeight - 170, 720)) / height);
    [canvas.width, canvas.height] = [width, height].map((side) => Math.max(1, side * pane.scale * devicePixelRatio));
    canvas.style.width = `${width * pane.scale}px`;
    const pen = canvas.getContext("2d"), radius = replay.tile_radius_m * pane.scale, borders = new Path2D(), cursor = new Path2D();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pane.tiles = new Map(frame.tiles.map((tile) => [tile[0], tile]));
    pen.strokeStyle = "#fff8";
    pen.lineWidth = 0.6;
    for (let id = 0; id < columns * replay.rows; id++) {
      const [x, y] = placeTile(pane, id), tile = pane.tiles.get(id);
      const corners = CORNERS.map(([right, up]) => [x + right * radius, y - up * radius]);
      pen.beginPath();
      corners.forEach((corner) => pen.lineTo(...corner));
      pen.fillStyle = !tile ? "#f1f1f1" : isDark(frame, tile) ? "#3a3a3a" : colour(tile);
      pen.fill();
      if (tile && isDark(frame, tile)) for (const k of [0, 1, 5]) { pen.moveTo(...corners[k]); pen.lineTo(...corners[(9 - k) % 6]); }
      if (id === pane.cursor) corners.forEach((corner) => cursor.lineTo(...corner));
      pen.stroke();
      const column = id % columns, shift = Math.floor(id / columns) % 2;
      [[1, 0], [shift, 1], [shift - 1, 1]].forEach(([right, up], k) => {
        const other = column + right >= 0 && column + right < columns && pane.tiles.get(id + right + up * columns);
        if (!tile || !other || other[2] === tile[2]) return;
        borders.moveTo(...corners[k]);
        borders.lineTo(...corners[k + 1]);
      });
    }
    for (const [ink, kind] of [["#33333add", false], ["#5b9bd5dd", true]]) {
      const shape = new Path2D();
      for (const [[left, low, right, high], isWater] of replay.obstacles ?? []) {
        if (isWater === kind) shape.rect(...place(pane, left, high), (right - left) * pane.scale, (high - low) * pane.scale);
      }
      Object.assign(pen, { fillStyle: ink }).fill(shape);
    }
    pen.lineCap = "round";
    pen.strokeStyle = "#222";
    pen.lineWidth = Math.min(1.5, radius / 7);
    if (!isShattered(frame)) pen.stroke(borders);
    for (const [strokeStyle, lineWidth] of [["#fff", 6], ["#111", 3]]) Object.assign(pen, { strokeStyle, lineWidth }).stroke(cursor);
    const alarms = pane.marks.filter(([sign]) => sign !== "peer").length;
    const size = Math.min(Math.max(canvas.clientWidth / 90, 3), 7) / (alarms > 50 ? 2.5 : 1);
    pane.marks.forEach((mark) => drawMark(pen, mark[0], placeMark(pane, mark), size));
    pane.status.textContent = facts(pane).filter(([, value]) => value !== "0").map((fact) => fact.join("\u00a0")).join(" · ");
  }

  function facts({ frame, marks }) {
    const recent = (sign) => marks.filter((mark) => mark[0] === sign).length;
    const all = { Players: frame.players };
    if (!["peer", "server"].includes(PART)) all[`${TITLE}s`] = frame.region_count;
    if (PART !== "peer") all["Servers down"] = frame.down.length;
    if (PART === "region") Object.assign(all, { "Just split": recent("split"), "Just merged": recent("merge"), "Just lost or replaced": recent("failure") });
    const busiest = [PART === "peer" ? "Busiest peer" : "Busiest host", `${short(frame.peak_percent, 6)}%`];
    const isThinned = (name) => frame.lacks_marks && name.startsWith("Just");
    return [busiest, ...Object.entries(all).map(([name, value]) => [name, (value && isThinned(name) ? "≥ " : "") + short(value, 9)])];
  }

  // Each mirror or shard covers the whole map, so they are listed beside it.
  function listed(frame) {
    const working = frame.regions.filter(([id]) => !isDown(frame, id)).map(([id, players, load]) => [id, `${count(players, "player")}, at ${load}%`]);
    const all = working.concat(frame.down.map((id) => [id, "DOWN"])).sort((a, b) => a[0] - b[0]);
    return all.slice(0, 32).map(([id, state]) => `${TITLE} ${id}: ${state}`).join("\n");
  }

  function drawMark(pen, sign, [x, y], size) {
    pen.beginPath();
    if (sign === "failure") for (const side of [-size, size]) { pen.moveTo(x - size, y - side); pen.lineTo(x + size, y + side); }
    else if (sign === "merge") for (const k of [0, 1, 2, 3, 4]) pen.lineTo(x + 1.4 * size * Math.sin((k * Math.PI) / 2), y + 1.4 * size * Math.cos((k * Math.PI) / 2));
    else pen.arc(x, y, sign === "peer" ? size / 4 : size * 1.2, 0, 2 * Math.PI);
    for (const [ink, width] of [["#fff", size / 2 + 2], ["#111", ["split", "merge"].includes(sign) ? size / 3 : size / 2]]) {
      Object.assign(pen, { strokeStyle: ink, lineWidth: width }).stroke();
    }
  }

  function show() {
    tip.hidden = true;
    panes.forEach(draw);
    const { replay, frame } = panes[0], [low, bar, high] = find(".scale").children;
    find("output").value = `${short(stops[slider.value], 6)} s`;
    find(".hosts").textContent = ["mirror", "shard"].includes(PART) ? listed(frame) : "";
    const element = (tag, ...children) => { const made = document.createElement(tag); made.append(...children); return made; };
    find(".facts").replaceChildren(...facts(panes[0]).map(([name, value]) => element("div", element("dt", name), element("dd", value))));
    const key = {
      density: [short(sparsest), DENSITY, `${count(densest, "player")} a hexagon (log scale)`],
      utilisation: ["0%", [...BELOW.map((c, k) => `${c} ${k * 25}%`), ...ABOVE.map((c, k) => `${c} ${50 + k * 25}%`)], "200% or more; orange is overloaded"],
    }[colouring.value];
    bar.parentNode.hidden = !key;
    if (key) [low.textContent, bar.style.background, high.textContent] = [key[0], `linear-gradient(90deg, ${key[1]})`, key[2]];
    const cells = (replay.tile_radius_m / replay.cell_radius_m) ** 2;
    find(".method").textContent = [
      `The world is ${replay.size_m.map((side) => short(side, 4)).join(" × ")} m.`,
      replay.obstacles ? "Walls are dark and water is blue; the map’s first row is at the bottom." : "",
      cells > 1 ? `A hexagon covers about ${short(cells, 2)} cells,` : "A hexagon is one cell,",
      { utilisation: "and shows its players’ busiest host.", density: "and shows how many are in it." }[colouring.value] ?? `and belongs to the ${PART} with most players in it.`,
      ["mirror", "shard"].includes(PART) ? `Every ${PART} covers the whole map.` : "",
      frame.time_s < stops[slider.value] ? `The colours are those of ${short(frame.time_s, 6)} s.` : "",
      frame.sampled < frame.players ? `Its figures come from a sample of ${count(frame.sampled, "player")}.` : "Grey ones are empty.",
      frame.is_warmup ? "This frame is in the warm-up." : "",
      panes.some((pane) => pane.frame.lacks_marks) ? "Not every super-peer and event is marked." : "",
    ].join(" ");
  }

  function tileAt(pane, [x, y]) {
    const away = (id) => { const [a, b] = placeTile(pane, id); return Math.hypot(a - x, b - y); };
    let id = 0;
    for (let other = 1; other < pane.replay.columns * pane.replay.rows; other++) if (away(other) < away(id)) id = other;
    return id;
  }

  function describe(pane, id) {
    const { frame, replay } = pane, about = frame.sampled < frame.players ? "About " : "", [x, y] = placeTile(pane, id);
    const tile = pane.tiles.get(id), lines = [tile ? `${about}${count(tile[1], "player")} here` : about ? "Nobody in the sample" : "Nobody here"];
    lines[0] += `, at (${[x / pane.scale, replay.size_m[1] - y / pane.scale].map((side) => short(Math.round(side) + 0, 7)).join(", ")}) m`;
    const region = tile && HAS_PLACES && frame.regions.find((it) => it[0] === tile[2]);
    if (region) {
      lines.push(`${tile[3]}% of them in ${PART} ${region[0]}, of ${count(region[1], "player")}`);
      lines.push(`Its host, ${region[3] === null ? "a server" : `player ${region[3]}`}, is ${isDown(frame, region[0]) ? "DOWN" : `at ${region[2]}%`}`);
    }
    if (tile && (!region || tile[4] > region[2])) lines.push(isDark(frame, tile) ? "The server is DOWN" : `The busiest ${HAS_PLACES ? "host" : PART} here is at ${tile[4]}%`);
    const near = pane.marks.filter((mark) => { const [a, b] = placeMark(pane, mark); return Math.hypot(a - x, b - y) < replay.tile_radius_m * pane.scale; });
    const events = near.slice(0, 4).map(([sign, of, , , at]) => `${SIGNS[sign]} ${PART} ${of}${at === undefined ? "" : `, at ${short(at, 6)} s`}`);
    const box = pane.canvas.getBoundingClientRect();
    showTip(lines.concat(events).join("\n"), box.x + x, box.y + y);
  }

  function inspect(pane, id) {
    pane.cursor = id;
    draw(pane);
    describe(pane, id);
  }

  function moveCursor(pane, event) {
    const { columns, rows } = pane.replay, step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const within = (value, all) => Math.max(0, Math.min(value, all - 1)), from = pane.cursor ?? Math.floor(rows / 2) * columns + Math.floor(columns / 2);
    inspect(pane, within(Math.floor(from / columns) + step[1], rows) * columns + within((from % columns) + step[0], columns));
  }

  function seek(stop) {
    isTimeChosen = true;
    play(false);
    slider.value = stop;
    show();
  }

  function load() {
    for (const pane of panes) pane.replay = JSON.parse(sources[pane.choice.selectedIndex].textContent);
    const frames = panes.flatMap((pane) => pane.replay.frames);
    const crowds = frames.flatMap((frame) => frame.tiles.map((tile) => tile[1]));
    densest = crowds.reduce((a, b) => Math.max(a, b), 2);
    sparsest = crowds.reduce((a, b) => Math.min(a, b), Math.ceil(densest / 10));
    for (const key of root.querySelectorAll("[data-sign]")) key.hidden = !HAS_PLACES || !frames.some((it) => it.marks.some(([sign]) => sign === key.dataset.sign));
    find(".down").hidden = !(HAS_PLACES || PART === "server") || frames.every((it) => !it.down.length);
    const before = stops?.[slider.value];
    stops = [...new Set(frames.flatMap((it) => [it.time_s, ...(HAS_PLACES ? it.marks : []).map((mark) => mark[4] ?? it.time_s)]))].sort((a, b) => a - b);
    slider.max = stops.length - 1;
    slider.value = stops.findLastIndex((time) => time <= before);
  }

  function chooseWorkload() {
    sources = [...root.querySelectorAll(`script[data-workload="${workload?.selectedIndex ?? 0}"]`)];
    panes.forEach(({ choice }, at) => {
      choice.replaceChildren(...sources.map((source) => new Option(source.dataset.label)));
      choice.selectedIndex = Math.min(at, sources.length - 1);
    });
    load();
    // Open where there is most to see.
    const peaks = panes.at(-1).replay.frames.map((frame) => (frame.is_warmup ? -1 : frame.peak_percent));
    slider.value = stops.indexOf(panes.at(-1).replay.frames[peaks.lastIndexOf(Math.max(...peaks))].time_s);
    if (isShattered(panes[0].replay.frames.at(-1))) colouring.value = "density";
    show();
  }

  function play(on) {
    clearInterval(timer);
    button.textContent = on ? "Pause" : "Play";
    const step = () => {
      slider.value = slider.value === slider.max ? 0 : slider.valueAsNumber + Math.ceil(stops.length / 120);
      show();
      if (slider.value === slider.max) play(false);
    };
    timer = on ? setInterval(step, 180) : undefined;
  }

  button.onclick = () => {
    // The first play starts from the beginning, unless the reader has chosen a time.
    if (!isTimeChosen) { slider.value = 0; show(); }
    isTimeChosen = true;
    play(timer === undefined);
  };
  slider.oninput = () => seek(slider.value);
  find(".back").onclick = () => seek(slider.valueAsNumber - 1);
  find(".next").onclick = () => seek(slider.valueAsNumber + 1);
  for (const link of document.querySelectorAll("a[data-time]")) {
    link.onclick = () => {
      colouring.value = "utilisation";
      seek(stops.findLastIndex((time) => time <= Number(link.dataset.time)));
      if (link.dataset.at) inspect(panes[0], tileAt(panes[0], place(panes[0], ...link.dataset.at.split(" ").map(Number))));
    };
  }
  colouring.onchange = show;
  addEventListener("resize", show);
  if (workload) workload.onchange = chooseWorkload;
  for (const pane of panes) {
    pane.choice.onchange = () => { load(); show(); };
    pane.canvas.onmousemove = (event) => describe(pane, tileAt(pane, [event.offsetX, event.offsetY]));
    pane.canvas.onkeydown = (event) => moveCursor(pane, event);
    pane.canvas.onmouseleave = pane.canvas.onblur = () => { tip.hidden = true; };
  }
  chooseWorkload();
})();
