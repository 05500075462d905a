// Sorting and filtering the table of rules, if the page has one.
if (document.getElementById("list")) {
  const list = document.getElementById("list");
  const rules = [...list.rows];
  const search = document.getElementById("search");
  const outcome = document.getElementById("outcome");
  const column = document.getElementById("column");
  const buttons = document.querySelectorAll("#rules th button");
  const texts = rules.map((rule) => rule.querySelector(".rule").textContent.toLowerCase());
  let inOrder = true;

  const describe = () => {
    const shown = rules.filter((rule) => !rule.hidden).length;
    document.getElementById("view").textContent = [
      shown < rules.length ? `The filter hides ${rules.length - shown} of ${rules.length} entries.` : "",
      inOrder ? "" : "Sorted for reading: the rules are still tried in the order 1st, 2nd and so on.",
    ].join(" ").trim();
  };

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    rules.forEach((rule, position) => {
      const found = words.every((word) => texts[position].includes(word));
      const tests = column.value === "" || rule.dataset.columns.split(" ").includes(column.value);
      rule.hidden = !found || !tests || (outcome.value !== "" && rule.dataset.outcome !== outcome.value);
    });
    describe();
  };

  const sort = (button) => {
    const { key, first } = button.dataset;
    const heading = button.parentElement;
    const direction = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? first;
    const sign = direction === "ascending" ? 1 : -1;
    // A rule that has no such figure goes last in either direction.
    const rank = (rule) => (Number.isNaN(parseFloat(rule.dataset[key])) ? Infinity : sign * rule.dataset[key]);
    buttons.forEach((other) => (other.parentElement.ariaSort = null));
    heading.ariaSort = direction;
    list.append(...[...rules].sort((a, b) => rank(a) - rank(b) || 0));
    inOrder = key === "place" && sign === 1;
    describe();
  };

  const clearFilter = () => {
    search.value = outcome.value = column.value = "";
    filter();
  };

  search.addEventListener("input", filter);
  outcome.addEventListener("change", filter);
  column.addEventListener("change", filter);
  addEventListener("pageshow", () => setTimeout(filter));
  buttons.forEach((button) => button.addEventListener("click", () => sort(button)));
  // A link may lead to a rule that the filter hides.
  document.addEventListener("click", (event) => event.target.hash?.startsWith("#rule-") && clearFilter());
}
