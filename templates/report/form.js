// The form. It shares a module with the exported rules, so the block keeps its names apart from theirs.
{
  const form = document.querySelector("#case form");
  const verdict = document.getElementById("verdict");
  const fields = [...form.querySelectorAll("[data-column]")];
  const rules = new Map([...document.querySelectorAll(".entry")].map((rule) => [JSON.parse(rule.dataset.id), rule]));

  const columnOf = (field) => JSON.parse(field.dataset.column);
  const valueOf = (field) => (field.tagName === "SELECT" ? JSON.parse(field.value) : field.value || null);

  const decide = () => {
    const complaint = fields.map(complaintAbout).find(Boolean);
    verdict.classList.toggle("warning", Boolean(complaint));
    if (complaint) {
      verdict.textContent = complaint;
      return;
    }
    const [, id] = explain(Object.fromEntries(fields.map((field) => [columnOf(field), valueOf(field)])));
    const rule = rules.get(id);
    const link = Object.assign(document.createElement("a"), { href: `#${rule.id}`, textContent: "See its figures" });
    verdict.replaceChildren(rule.querySelector(".sentence").cloneNode(true), link);
  };

  form.addEventListener("input", decide);
  form.addEventListener("change", decide);
  form.addEventListener("submit", (event) => event.preventDefault());
  // After Back, the browser fills the fields in again without an event.
  addEventListener("pageshow", () => setTimeout(decide));
  decide();
}
