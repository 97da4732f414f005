// The program of a thread that makes large calls' cards. scripts/bundle.mjs builds it as a file of its own.
import { parentPort } from "node:worker_threads";
import { doJob, type Job, packResult, unpackJob } from "./card-jobs.js";

parentPort?.on("message", (job: Job) => parentPort?.postMessage(packResult(doJob(unpackJob(job)))));
