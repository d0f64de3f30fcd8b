"use strict";

(() => {
  /** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
  const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
  const query = /** @type {HTMLInputElement} */ (all("#query")[0]);
  const kind = /** @type {HTMLSelectElement} */ (all("#kind")[0]);
  const tools = /** @type {HTMLDetailsElement[]} */ (all(".tool"));
  const expand = all("#expand")[0];
  const items = all(".tool, .row");
  /** @type {string[] | undefined} */
  let texts;

  function filter() {
    const words = query.value.toLowerCase().split(/\s+/).filter(Boolean);
    const isNarrowed = words.length > 0 || kind.value !== "";
    const known = (texts ??= items.map((item) => (item.textContent ?? "").toLowerCase()));
    items.forEach((item, i) => {
      item.hidden = (kind.value !== "" && !item.classList.contains(kind.value)) || !words.every((word) => known[i].includes(word));
    });
    const shownTools = new Set(tools.filter((tool) => !tool.hidden).map((tool) => tool.id));
    for (const bar of all(".chart li")) {
      bar.hidden = !shownTools.has(`tool-${bar.firstChild?.textContent}`);
    }
    for (const part of all("section, .group")) {
      const rows = all(".tool, .row, .chart li", part);
      const shown = rows.filter((row) => !row.hidden).length;
      part.hidden = isNarrowed && shown === 0;
      for (const count of all("output", part)) {
        count.textContent = isNarrowed ? `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")}` : "";
      }
    }
    all("#nothing")[0].hidden = items.some((item) => !item.hidden);
  }

  /** @param {boolean} open */
  function openAll(open) {
    for (const tool of tools) tool.open = open && !tool.hidden;
    expand.textContent = open ? "Close all" : "Open all";
  }

  function openLinked() {
    const tool = document.getElementById(location.hash.slice(1));
    if (tool instanceof HTMLDetailsElement) tool.open = true;
  }

  query.addEventListener("input", filter);
  kind.addEventListener("change", filter);
  expand.addEventListener("click", () => openAll(expand.textContent === "Open all"));
  addEventListener("beforeprint", () => openAll(true));
  addEventListener("hashchange", openLinked);
  openLinked();
})();
