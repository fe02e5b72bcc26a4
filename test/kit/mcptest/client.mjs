// The TypeScript SDK's client, driven by lines of JSON. Its argument says where to connect.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const target = JSON.parse(process.argv[1]);
const say = (message) => console.log(JSON.stringify(message));
const client = new Client({ name: "test", version: "1" }, { capabilities: target.Answers ? { elicitation: { form: {} } } : {} });
const questions = [];
if (target.Answers) {
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    questions.push(params.message);
    const action = target.Answers.shift();
    return action === "accept" ? { action, content: {} } : { action };
  });
}
await client.connect(
  target.URL
    ? new StreamableHTTPClientTransport(new URL(target.URL), { requestInit: { headers: { Authorization: `Bearer ${target.Token}` } } })
    : new StdioClientTransport({
        command: target.Command[0],
        args: target.Command.slice(1),
        cwd: target.Dir,
        env: Object.fromEntries(target.Env.map((pair) => pair.split(/=(.*)/s, 2))),
      }),
);

const aborts = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "abort") {
    aborts.get(id).abort();
    continue;
  }
  aborts.set(id, new AbortController());
  const options = { signal: aborts.get(id).signal, resetTimeoutOnProgress: true, onprogress: ({ message }) => say({ id, progress: message }) };
  (method === "callTool" ? client.callTool(params, undefined, options) : client[method](params, options)).then(
    (result) => say({ id, ...result, questions: questions.splice(0) }),
    (error) => say({ id, error: `${error.code}: ${error.message}` }),
  );
}
await client.close();
