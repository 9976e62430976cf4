// Runs an agent loop with Vercel's AI SDK through the gateway at the given URL, and prints what it got as JSON.
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const model = createOpenAI({ baseURL: process.argv[2], apiKey: "none" })("small");
const cities = [];
const get_weather = tool({
  inputSchema: z.object({ city: z.string() }),
  execute: async ({ city }) => (cities.push(city), `Snow in ${city}`),
});
const asked = { model, prompt: "Weather?", maxRetries: 0 };
const loop = { ...asked, tools: { get_weather }, stopWhen: stepCountIs(3) };
const output = Output.object({ schema: z.object({ name: z.string(), age: z.number().int() }) });

const texts = [(await generateText(loop)).text, await streamText(loop).text];
const person = (await generateText({ ...asked, output })).output;
let failure;
await streamText({ ...asked, output, onError: ({ error }) => (failure ??= error) }).consumeStream();
console.log(JSON.stringify({ texts, cities, person, failed: JSON.stringify(failure).includes("no_answer") }));
