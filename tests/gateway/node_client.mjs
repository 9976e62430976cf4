// Asks the gateway at the given URL through OpenAI's SDK for Node, and prints what it got as JSON.
import OpenAI from "openai";

const [baseURL, requests] = process.argv.slice(2);
const { completions } = new OpenAI({ baseURL, apiKey: "none", maxRetries: 0 }).chat;

const outcomes = [];
for (const request of JSON.parse(requests)) {
  for (const ask of [() => completions.create(request), () => completions.stream(request).finalChatCompletion()]) {
    try {
      const { content, tool_calls } = (await ask()).choices[0].message;
      outcomes.push(tool_calls?.map((call) => [call.function.name, JSON.parse(call.function.arguments)]) ?? content);
    } catch (error) {
      outcomes.push({ status: error.status, code: error.code ?? String(error) });
    }
  }
}
console.log(JSON.stringify(outcomes));
