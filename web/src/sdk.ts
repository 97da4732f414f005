// The receiver's one door to the rest of the project.
export * from "../../src/client/index.js";
