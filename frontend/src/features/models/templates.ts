/** What a new model can start as. The first of each type is the blank one. */
import { approvalProcess, blankProcess, reviewedAgentProcess } from "../bpmn";
import { blankCase } from "../cmmn";
import { blankDecision } from "../dmn";
import type { ModelType } from "../editing";

type Template = { label: string; write: (key: string, name: string, gate?: string) => string };

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const form = (components: object[]) => (id: string, name: string) => json({ id, name, type: "default", components });

export const TEMPLATES: Record<ModelType, Template[]> = {
  bpmn: [
    { label: "A blank canvas", write: blankProcess },
    { label: "A person approves a request", write: approvalProcess },
    { label: "An agent assesses, then a person approves", write: reviewedAgentProcess },
  ],
  cmmn: [{ label: "A blank case", write: blankCase }],
  dmn: [{ label: "A blank table", write: blankDecision }],
  form: [
    { label: "A blank form", write: form([]) },
    {
      label: "An approval with a comment",
      write: form([
        { id: "approved", type: "checkbox", key: "approved", label: "Approved" },
        { id: "comment", type: "textarea", key: "comment", label: "Comment" },
      ]),
    },
  ],
  agent: [
    {
      label: "An agent with no tools",
      write: (name, _, baseURL) =>
        json({ name, provider: "openai", model: "gpt-4.1", baseURL, instruction: "", maxIterations: 8 }),
    },
  ],
  connection: [
    ...["HTTP", "MCP", "OpenAPI", "A2A"].map((type): Template => ({
      label: `An ${type} server`,
      write: (name) => json({ name, type: type.toLowerCase(), endpoint: "https://api.example.com" }),
    })),
    {
      label: "A webhook that starts or moves cases",
      write: (name) =>
        json({ name, type: "webhook", verify: { scheme: "hmac-sha256", header: "X-Signature" }, message: name }),
    },
    {
      label: "A mailbox whose mails start or move cases",
      write: (name) => json({ name, type: "mailbox", endpoint: "imaps://mail.example.com", message: name }),
    },
  ],
  calendar: [
    {
      label: "Monday to Friday, 9 to 5",
      write: (name) =>
        json({
          name,
          zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
          days: ["mon", "tue", "wed", "thu", "fri"],
          hours: "09:00-17:00",
        }),
    },
  ],
  gate: [{ label: "No rules yet", write: (name) => `name: "${name}"\n` }],
};

/** The id that other models refer to it by: "Invoice approval" gives "invoice-approval". */
export function keyFor(name: string, taken: string[]): string {
  const words =
    name
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const stem = words
    .join("-")
    .replace(/^(?![a-z])/, "model-")
    .replace(/-$/, "");
  let key = stem;
  for (let number = 2; taken.includes(key); number++) key = `${stem}-${number}`;
  return key;
}
