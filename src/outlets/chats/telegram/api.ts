// All that is used of grammY, so that the bundle leaves the rest out. Its build for Node brings an HTTP client of its own.
export { Api } from "grammy/web";
