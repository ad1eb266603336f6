// Names the one export that we use, so that the bundle leaves out the rest.
export { createAnthropic } from "@ai-sdk/anthropic";
