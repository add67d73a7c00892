// Express hands a route Node's own request and response.
export * from "./node.js";
