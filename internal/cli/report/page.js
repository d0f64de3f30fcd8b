"use strict";

// Searches and filters the report. The page is whole without it.
(() => {
  /** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
  const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
  const query = /** @type {HTMLInputElement} */ (all("#query")[0]);
  const kind = /** @type {HTMLSelectElement} */ (all("#kind")[0]);
  const tools = /** @type {HTMLDetailsElement[]} */ (all(".tool"));
  const expand = all("#expand")[0];
  const items = all(".tool, .row");

  /**
   * The text of each item in lower case. It is read at the first search, so that a large page opens quickly.
   * @type {string[]}
   */
  let texts = [];

  /** @param {string[]} words */
  function filterItems(words) {
    if (texts.length === 0) {
      texts = items.map((item) => (item.textContent ?? "").toLowerCase());
    }
    items.forEach((item, i) => {
      const isOfKind = kind.value === "" || item.classList.contains(kind.value);
      const hasWords = words.every((word) => texts[i].includes(word));
      item.hidden = !isOfKind || !hasWords;
    });
  }

  function filterChart() {
    const shownTools = new Set(tools.filter((tool) => !tool.hidden).map((tool) => tool.id));
    for (const bar of all(".chart li")) {
      bar.hidden = !shownTools.has(`tool-${bar.firstChild?.textContent}`);
    }
  }

  /** @param {boolean} isNarrowed */
  function countSections(isNarrowed) {
    for (const section of all("section")) {
      const rows = all(".tool, .row, .chart li", section);
      const shown = rows.filter((row) => !row.hidden).length;
      const count = `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
      section.hidden = isNarrowed && shown === 0;
      all("output", section)[0].textContent = isNarrowed ? count : "";
    }
  }

  function filter() {
    const words = query.value.toLowerCase().split(/\s+/).filter(Boolean);
    filterItems(words);
    filterChart();
    countSections(words.length > 0 || kind.value !== "");
    all("#nothing")[0].hidden = items.some((item) => !item.hidden);
  }

  /** @param {boolean} open */
  function openAll(open) {
    for (const tool of tools) {
      tool.open = open && !tool.hidden;
    }
    expand.textContent = open ? "Close all" : "Open all";
  }

  function openLinked() {
    const tool = document.getElementById(location.hash.slice(1));
    if (tool instanceof HTMLDetailsElement) {
      tool.open = true;
    }
  }

  query.addEventListener("input", filter);
  kind.addEventListener("change", filter);
  expand.addEventListener("click", () => openAll(expand.textContent === "Open all"));
  addEventListener("beforeprint", () => openAll(true));
  addEventListener("hashchange", openLinked);
  openLinked();
})();
