// Runs rules0.mjs on rows0.txt, and so on. rulegen/verification/runtimes.py describes the files.
import { existsSync, readFileSync } from "node:fs";

const decoders = {
  "-": () => null,
  t: (text) => Buffer.from(text, "base64").toString(),
  n: Number,
  d: String,
  b: (text) => text === "true",
};
const decode = (line) => (line ? line.split(",") : []).map((cell) => decoders[cell[0]](cell.slice(1)));
const encode = (value) => Buffer.from(String(value)).toString("base64");

for (let job = 0; existsSync(`rows${job}.txt`); job++) {
  const { explain } = await import(`./rules${job}.mjs`);
  const [names, ...rows] = readFileSync(`rows${job}.txt`, "ascii").split("\n").slice(0, -1).map(decode);
  const answers = rows.map((row) => explain(Object.fromEntries(names.map((name, at) => [name, row[at]]))));
  process.stdout.write(answers.map((answer) => answer.map(encode).join(",") + "\n").join(""));
}
