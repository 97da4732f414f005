// The processes of this machine.
import { execFile } from "node:child_process";
import { promisify } from "node:util";

export interface Process {
  pid: number;
  parent: number;
  /** Its terminal's device, if it has one. */
  terminal: string | undefined;
  command: string;
}

/** What a program prints, or nothing if it fails. */
export function outputOf(program: string, args: string[], cwd?: string): Promise<string> {
  return promisify(execFile)(program, args, { cwd, timeout: 3000, maxBuffer: 2 ** 26 }).then(
    ({ stdout }) => stdout.trim(),
    () => "",
  );
}

/** All processes, or the one with this id. */
export async function processes(pid?: number): Promise<Process[]> {
  const columns = ["pid=", "ppid=", "tty=", "args="].flatMap((column) => ["-o", column]);
  const table = await outputOf("ps", ["-ww", ...(pid ? ["-p", String(pid)] : ["-A"]), ...columns]);
  return Array.from(
    table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)/gm),
    ([, id, parent, tty = "?", command = ""]) => ({
      pid: Number(id),
      parent: Number(parent),
      terminal: tty.startsWith("?") ? undefined : `/dev/${tty}`,
      command,
    }),
  );
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
