// Names the one export that we use, so that the bundle leaves out the rest.
export { createGoogleGenerativeAI } from "@ai-sdk/google";
