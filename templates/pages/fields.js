// Reading what people type. A browser's own number and date fields guess, and take 74,08 for 7408.
const FORMS = {
  number: [/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i, "Write it as in 1250.5."],
  date: [/^\d{4}-\d\d-\d\d$/, "Write it as in 2024-01-31."],
};

/** Returns what is wrong with the text of a field, if anything. */
function complaintAbout(field) {
  const { kind, column } = field.dataset;
  const text = field.value.trim();
  if (!text || !(kind in FORMS)) return "";
  const exists = kind === "date" ? new Date(text).toJSON()?.startsWith(text) : Number.isFinite(Number(text));
  return FORMS[kind][0].test(text) && exists ? "" : `${JSON.parse(column)} is not a complete ${kind}. ${FORMS[kind][1]}`;
}
