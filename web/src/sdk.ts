// The receiver's one door to the rest of the project.
export * from "../../src/client/index.js";
export { ESCAPE_OR_MARK } from "../../src/protocol/shown-format.js";
