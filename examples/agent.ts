// clai --agent examples/agent.ts
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { tool } from "ai";
import { z } from "zod";

const provider = createOpenAICompatible({ name: "mine", baseURL: process.env.AGENT_URL ?? "http://127.0.0.1:8080/v1" });

export const model = provider("my-model");
export const instructions = "You run the user's deployments.";
export const tools = {
  // clai asks before each call, as it does for any tool that does not say `readOnly: true`.
  deploy: tool({
    description: "Deploy a service.",
    inputSchema: z.object({ service: z.string() }),
    execute: async ({ service }) => ({ deployed: service }),
  }),
};
