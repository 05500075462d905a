// One question at a time, and then the decision. The block keeps its names apart from those of the exported rules.
{
  const list = JSON.parse(document.querySelector("main").dataset.list);
  const questions = [...document.querySelectorAll(".question")];
  const names = questions.map((form) => JSON.parse(form.dataset.column));
  const entries = document.querySelectorAll(".entry");
  const [result, given] = ["result", "answers"].map((id) => document.getElementById(id));
  const answers = new Map();
  const shown = new Map();

  const element = (tag, ...content) => {
    const made = document.createElement(tag);
    made.append(...content);
    return made;
  };
  const copy = (rule, selector) => entries[rule].querySelector(selector).cloneNode(true);
  const wording = (input) => questions[input].querySelector("h2").textContent;
  const asking = (input, text) => {
    const button = Object.assign(element("button", text), { className: "link", onclick: () => ask(input) });
    button.ariaLabel = text === wording(input) ? null : `${text}: ${wording(input)}`;
    return button;
  };

  const show = (card) => {
    for (const each of [...questions, result]) each.hidden = each !== card;
    (card.querySelector("input") ?? card.querySelector("h2")).focus();
  };

  const ask = (input, asker) => {
    const rule = asker ?? list.rules.findIndex((part) => mentions(part, input));
    const why = asker === undefined ? "This rule, for one, depends on it:" : "The next rule that may apply depends on it:";
    questions[input].querySelector(".why").replaceChildren(element("p", why), copy(rule, ".sentence"));
    show(questions[input]);
  };
  const mentions = (part, input) => (part.all ?? part.any)?.some((each) => mentions(each, input)) ?? list.tests[part].inputs.includes(input);

  const conclude = ({ possible, unknown }) => {
    const outcomes = [...new Set(possible.map((rule) => list.labels[rule]))].map((rule) => copy(rule, ".label"));
    const [heading, body] = result.children;
    heading.replaceChildren(...(outcomes.length > 1 ? ["No decision yet"] : ["Decision: ", outcomes[0]]));
    if (possible.length === 1) body.replaceChildren(entries[possible[0]].cloneNode(true));
    else {
      body.replaceChildren(
        ...(outcomes.length > 1 ? [element("p", "Still possible:", ...outcomes.flatMap((label) => [" ", label]))] : []),
        element("h3", outcomes.length > 1 ? "These answers would settle it" : "These answers would tell by which rule"),
        element("ul", ...unknown.map((input) => element("li", asking(input, wording(input))))),
        element("details", element("summary", "The rules that may apply"), ...possible.map((rule) => copy(rule, ".sentence"))),
      );
    }
    show(result);
  };

  const proceed = () => {
    const lines = [...shown].map(([input, text]) => element("li", element("span", wording(input)), element("span", text), asking(input, "Change")));
    given.querySelector("ul").replaceChildren(...lines);
    given.hidden = !lines.length;
    const state = reason(list, names, answers);
    if (state.possible) conclude(state);
    else ask(state.next, state.asker);
  };

  questions.forEach((form, input) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const { value, textContent } = event.submitter;
      const field = value ? null : form.querySelector("input");
      const complaint = field && (field.value.trim() ? complaintAbout(field) : "Give an answer, or choose one below.");
      form.querySelector(".warning").textContent = complaint;
      if (complaint) return;
      answers.set(input, field ? field.value : value === "unknown" ? undefined : JSON.parse(value));
      shown.set(input, field ? field.value : textContent);
      proceed();
    });
  });
  document.getElementById("again").addEventListener("click", () => {
    answers.clear();
    shown.clear();
    document.querySelectorAll(".question input").forEach((field) => (field.value = ""));
    proceed();
  });
  proceed();
}
