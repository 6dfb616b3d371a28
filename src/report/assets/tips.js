// One tip for the whole page, and the values of a chart's points in it: on hovering or tapping, and by the arrow keys.
const tip = document.querySelector(".tip");

function showTip(text, x, y) {
  tip.textContent = text;
  tip.hidden = false;
  tip.style.left = `${scrollX + Math.max(4, Math.min(x + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${scrollY + y + 14}px`;
}

addEventListener("keydown", (event) => { if (event.key === "Escape") tip.hidden = true; });
addEventListener("resize", () => { tip.hidden = true; });
addEventListener("DOMContentLoaded", () => {
  for (const figure of document.querySelectorAll("figure")) {
    const { axes, series: all } = JSON.parse(figure.dataset.tips), series = all.filter(([, points]) => points.length);
    const svg = figure.querySelector("svg"), ring = figure.appendChild(document.createElement("i"));
    let [line, nth] = [0, 0];
    const onScreen = ([[x, y]]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
    const hide = () => { tip.hidden = ring.hidden = true; };
    const show = () => {
      const [label, points] = series[line], point = points[(nth = Math.max(0, Math.min(nth, points.length - 1)))];
      const { x, y } = onScreen(point), box = figure.getBoundingClientRect();
      showTip([label, ...point[1].map((value, k) => (axes[k] ? `${axes[k]}: ${value}` : value))].filter(Boolean).join("\n"), x, y);
      Object.assign(ring, { hidden: false, style: `left: ${x - box.x}px; top: ${y - box.y}px` });
    };
    hide();
    addEventListener("resize", hide);
    if (!series.length) { figure.removeAttribute("tabindex"); continue; }
    svg.onpointermove = svg.onpointerdown = (event) => {
      let least = Infinity;
      series.forEach(([, points], a) => points.forEach((point, b) => {
        const { x, y } = onScreen(point), away = Math.hypot(x - event.clientX, y - event.clientY);
        if (away < least) [least, line, nth] = [away, a, b];
      }));
      show();
    };
    svg.onmouseleave = figure.onblur = hide;
    figure.onfocus = show;
    figure.onkeydown = (event) => {
      const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [series.length - 1, 0], ArrowDown: [1, 0] }[event.key];
      if (!step) return;
      event.preventDefault();
      [line, nth] = [(line + step[0]) % series.length, nth + step[1]];
      show();
    };
  }
});
