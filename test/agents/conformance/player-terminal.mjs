// The terminal of a player, which stands in for an agent.
// A line of JSON, which lists commands, starts a turn. The keys y and n answer its prompt.

let turns = 0;
let onKey;

/** Gives whether the answer is a Yes. */
export function prompt() {
  console.log(`PROMPT ${turns}.`);
  return new Promise((resolve) => {
    onKey = (key) => resolve(key === "y");
  });
}

/** `take` plays a turn, and gives what the model would read of each call. */
export function listen(take) {
  let typed = "";
  async function play(commands) {
    turns++;
    const told = await take(commands);
    onKey = undefined;
    console.log(`DONE ${turns}. ${told.join(" ")} END`);
  }
  process.stdin.setRawMode(true).setEncoding("utf8");
  process.stdin.on("data", (keys) => {
    for (const key of keys) {
      if (key === "\r") {
        void play(JSON.parse(typed));
        typed = "";
      } else if (typed || key === "[") typed += key;
      else if (key === "y" || key === "n") onKey?.(key);
    }
  });
  console.log("READY");
}
