// The page keeps nothing of its own. It sends each action to the server, and shows the parts that come back.
const TYPING_PAUSE = 350;
const byId = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const [source, editor, entries] = ["source", "editor", "entries"].map(byId);
const shown = new WeakMap();

let { selected = null, tab = "findings" } = history.state ?? {};
let stamp, typing, unsent;
let queue = Promise.resolve();
let waiting = 0;

async function post(path, body) {
  const headers = { "Content-Type": "application/json", "X-Token": token };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => null);
  if (response?.ok) return response;
  throw new Error(response?.status === 422 ? (await response.json()).error : "The workbench does not answer. Is rulegen edit still running?");
}

function complain(error) {
  byId("error").textContent = error?.message ?? error ?? "";
}

/** Actions go one at a time, in the order in which they were made. */
function act(name, args) {
  document.body.dataset.waiting = ++waiting;
  queue = queue
    .then(() => post("act", { do: name, with: args, stamp, selected }))
    .then(async (response) => show(await response.json()))
    .catch(complain)
    .finally(() => (document.body.dataset.waiting = --waiting));
}

function fill(element, html) {
  if (shown.get(element) !== html) element.innerHTML = html;
  shown.set(element, html);
}

function show({ parts: { entries: lines, ...parts }, ...state }) {
  const focused = document.activeElement;
  const { value, selectionStart, selectionEnd } = focused;
  const top = focused.getBoundingClientRect().top;
  const scrolled = [...editor.querySelectorAll(".ticks")].map((each) => each.scrollTop);
  const isLast = waiting === 1;
  stamp = state.stamp;
  if (isLast) selected = state.selected;
  complain(state.error);

  const old = new Map([...entries.children].map((entry) => [shown.get(entry), entry]));
  const template = document.createElement("template");
  const items = lines.map((html) => {
    if (old.has(html)) return old.get(html);
    template.innerHTML = html;
    shown.set(template.content.firstElementChild, html);
    return template.content.firstElementChild;
  });
  // A field that is removed while it has the focus reports a change, which nobody made.
  document.removeEventListener("change", changed);
  const staying = new Set(items);
  for (const entry of old.values()) if (!staying.has(entry)) entry.remove();
  items.forEach((item, at) => item === entries.children[at] || entries.insertBefore(item, entries.children[at] ?? null));
  if (state.error) shown.delete(editor);
  for (const [id, html] of Object.entries(parts)) fill(id === "editor" ? editor : byId(id), html);
  const home = entries.querySelector(".open") ?? byId("adding").parentElement;
  if (editor.parentElement !== home) home.append(editor);
  document.addEventListener("change", changed);
  editor.querySelectorAll(".ticks").forEach((each, at) => (each.scrollTop = scrolled[at] ?? 0));

  const again = focused.isConnected ? focused : (byId(focused.id) ?? entries.querySelector(".open [data-select]") ?? byId("undo"));
  if (again !== focused && again.id === focused.id && (unsent?.id === focused.id || (!isLast && focused.type === "range"))) {
    Object.assign(again, { value }, selectionStart === null ? {} : { selectionStart, selectionEnd });
  }
  if (unsent?.id === again.id) unsent = again;
  if (again !== document.activeElement && focused !== document.body) again.focus({ preventScroll: true });
  // What the reviewer is working on stays where it is on the screen, though things above it grow or shrink.
  if (again.id === focused.id && entries.contains(again)) scrollBy(0, again.getBoundingClientRect().top - top);

  if (isLast && unsent !== source && source.value !== state.text.replace(/\r\n?/g, "\n")) source.value = state.text;
  markMistake();
  history.replaceState({ selected, tab }, "");
  if (isLast) suggest();
}

function mistakeOffset() {
  const { line, column } = byId("mistake").firstElementChild?.dataset ?? {};
  if (!line) return null;
  const lines = source.value.split("\n");
  return [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")].join("\n").length;
}

function markMistake() {
  if (tab !== "text") return;
  const text = `${source.value} `;
  const start = unsent === source ? null : mistakeOffset();
  const mark = document.createElement("mark");
  mark.textContent = start === null ? "" : text.slice(start).match(/^.*/)[0];
  source.previousElementSibling.replaceChildren(text.slice(0, start ?? 0), mark, text.slice((start ?? 0) + mark.textContent.length));
}

async function suggest() {
  const panel = byId("suggestions");
  const asked = JSON.stringify([stamp, selected]);
  if (tab !== "suggestions" || panel.dataset.asked === asked) return;
  Object.assign(panel, { ariaBusy: true, inert: true }).dataset.asked = asked;
  if (!panel.children.length) panel.textContent = "The learner is looking. The first time, that may take half a minute.";
  const answer = await post("suggest", { selected }).then((response) => response.json(), (error) => error);
  if (panel.dataset.asked !== asked) return;
  Object.assign(panel, { ariaBusy: false, inert: false }, answer.html ? { innerHTML: answer.html } : { textContent: answer.message });
}

function openTab(name) {
  tab = name;
  for (const button of document.querySelectorAll("[role=tab]")) {
    button.ariaSelected = button.id === `tab-${name}`;
    byId(button.id.slice(4)).hidden = button.id !== `tab-${name}`;
  }
  history.replaceState({ selected, tab }, "");
  markMistake();
  if (stamp !== undefined) suggest();
}

/** Returns the action of a control, with its value among the arguments. */
function actionOf(control) {
  if (control === source) return ["type", { value: source.value }];
  const args = JSON.parse(control.dataset.with);
  const field = control.dataset.from ? byId(control.dataset.from) : control;
  if (field.type === "checkbox") args.on = field.checked;
  else if (field.type === "range") args.value = JSON.parse(field.dataset.edges)[field.value];
  else if (field.tagName === "SELECT") args.value = JSON.parse(field.value);
  else if (field.tagName !== "BUTTON") args.value = field.value;
  return [control.dataset.do, args];
}

function sendTyped() {
  clearTimeout(typing);
  if (unsent) act(...actionOf(unsent));
  unsent = null;
}

function changed({ target }) {
  if (target === unsent) sendTyped();
  else if (target.dataset.do && ["range", "checkbox", "select-one"].includes(target.type)) act(...actionOf(target));
}

document.addEventListener("change", changed);
document.addEventListener("focusout", ({ target, relatedTarget }) => relatedTarget && target === unsent && sendTyped());

document.addEventListener("input", ({ target }) => {
  if (target.type === "range") {
    target.ariaValueText = byId(target.dataset.shows).value = actionOf(target)[1].value;
    const stacks = target.parentElement.querySelectorAll(".stack");
    stacks.forEach((stack, bin) => stack.classList.toggle("fails", bin <= target.value !== (target.dataset.side === "<")));
  } else if (target === source || (target.dataset.do && ["text", "textarea"].includes(target.type))) unsent = target;
  if (target !== source) return;
  clearTimeout(typing);
  typing = setTimeout(sendTyped, TYPING_PAUSE);
  markMistake();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const hadTyped = unsent || waiting;
  sendTyped();
  if (button.role === "tab" || button.dataset.tab) {
    openTab(button.dataset.tab ?? button.id.slice(4));
    if (button.dataset.tab) byId(`tab-${tab}`).focus();
  } else if (button.dataset.select) {
    const rule = JSON.parse(button.dataset.select);
    selected = rule === selected && entries.contains(button) ? null : rule;
    act();
    if (!entries.contains(button)) queue.then(() => entries.querySelector(".open [data-select]")?.focus());
  } else if (button.id === "find-mistake") {
    source.focus({ preventScroll: true });
    source.setSelectionRange(mistakeOffset(), mistakeOffset());
    source.previousElementSibling.querySelector("mark").scrollIntoView({ block: "center" });
  } else if (button.dataset.do && (button.ariaDisabled !== "true" || hadTyped)) {
    act(...actionOf(button));
    if (button.dataset.do === "add_rule") queue.then(() => byId("operator-0")?.focus());
  }
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const command = { s: "save", z: event.shiftKey ? "redo" : "undo", y: "redo" }[key];
  // While a field is being typed in, its own undo serves.
  if ((event.ctrlKey || event.metaKey) && command && (command === "save" || !(unsent || event.target === source))) {
    event.preventDefault();
    byId(command).click();
  } else if (event.target.dataset.select && ["arrowup", "arrowdown"].includes(key)) {
    event.preventDefault();
    const entry = event.target.closest("li");
    (key === "arrowup" ? entry?.previousElementSibling : entry?.nextElementSibling)?.querySelector("[data-select]").focus();
  }
});

byId("download").addEventListener("click", async () => {
  const [{ value, dataset }] = byId("export").selectedOptions;
  sendTyped();
  await queue;
  try {
    const href = URL.createObjectURL(await (await post("export", { to: value, dialect: dataset.dialect })).blob());
    const name = value === "java" ? "Rules" : document.title.replace(/\.rules$/, "");
    Object.assign(document.createElement("a"), { href, download: `${name}.${dataset.suffix}` }).click();
  } catch (error) {
    complain(error);
  }
});

// What was typed and not yet sent outlives a reload.
addEventListener("pagehide", () => unsent && sessionStorage.setItem(token, JSON.stringify([stamp, actionOf(unsent)])));
const interrupted = JSON.parse(sessionStorage.getItem(token));
sessionStorage.removeItem(token);
openTab(tab);
act();
queue.then(() => interrupted?.[0] === stamp && act(...interrupted[1]));
