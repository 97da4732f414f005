// Installs the pinned agent SDKs into the cache.
import { install } from "../../support/packages.mjs";

install("claude-sdk");
install("ai-sdk");
