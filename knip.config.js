import { readFileSync } from "node:fs";

const bundled = Object.keys(JSON.parse(readFileSync("bundled/package.json", "utf8")).dependencies);
const sdksOfExamples = ["ai", "@anthropic-ai/claude-agent-sdk"];

export default {
  ignoreWorkspaces: ["bundled"],
  workspaces: {
    ".": {
      entry: [
        "src/cli/hook.cts",
        "src/relay/card-thread.ts",
        "web/src/main.tsx",
        "web/worker/sw.ts",
        "web/vite.config.ts",
        "bench/{run,device,echo,large-source}.mjs",
        "examples/*.mjs",
        "test/**/*.mjs",
        "scripts/{start,global,test,count-reporter}.mjs",
      ],
      project: ["{src,web,test,bench,scripts,examples}/**/*.{ts,tsx,mjs}"],
    },
  },
  ignoreExportsUsedInFile: true,
  ignoreDependencies: ["unhomoglyph", "axe-core", "@biomejs/biome", ...bundled, ...sdksOfExamples],
  ignoreBinaries: ["prlimit", "nginx", "micromamba", "systemd-analyze"],
};
