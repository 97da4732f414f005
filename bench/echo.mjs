import { WebSocketServer } from "ws";

const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }, () => process.send(server.address().port));
server.on("connection", (socket) => socket.on("message", (data) => socket.send(data)));
