/**
 * What the Worker and its clients say to each other. A Worker serves the clients of every earlier version, and a client
 * refuses a Worker of an earlier one. So raise it when the client comes to need what the last release's Worker lacks.
 */
export const PROTOCOL = 1;

/** Every answer of the Worker has it. */
export const PROTOCOL_HEADER = 'fieldgate-protocol';
