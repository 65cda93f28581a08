// Shows figures that were computed ahead. Nothing here is a statistic.
for (const slider of document.querySelectorAll(".lw-slider")) {
  const stops = JSON.parse(slider.querySelector("script").textContent);
  const input = slider.querySelector("input");
  const rows = slider.parentElement.querySelectorAll("[data-verdict]");
  const put = (within, selector, text) => (within.querySelector(selector).textContent = text);

  const show = () => {
    const stop = stops[input.value];
    const label = `${stop.chosen ? "The chosen prior" : "Not the chosen prior"}: ${stop.label}.`;
    input.setAttribute("aria-valuetext", label);
    slider.classList.toggle("moved", !stop.chosen);
    put(slider, "output b", label);
    put(slider, "output span", stop.decision);
    stop.bars.forEach((bar, index) => {
      const row = rows[index];
      const range = row.querySelector(".lw-bar");
      row.dataset.verdict = bar.verdict;
      range.className = `lw-bar ${bar.cut}`;
      for (const point of ["low", "middle", "high"]) range.style.setProperty(`--${point}`, `${bar[point]}%`);
      put(row, ".lw-figure b", bar.estimate);
      put(row, ".lw-figure small", bar.interval);
      put(row, ".lw-chance", bar.chance);
      put(row, ".lw-verdict", bar.word);
    });
  };
  const reset = () => {
    input.value = input.defaultValue;
    show();
  };

  input.addEventListener("input", show);
  slider.querySelector("button").addEventListener("click", reset);
  // Paper shows the analysis that was chosen.
  addEventListener("beforeprint", reset);
  slider.hidden = false;
  show();
}

addEventListener("beforeprint", () => {
  for (const section of document.querySelectorAll("details")) section.open = true;
});
