/** The database does not answer just now. If it is thrown for a write, that write may or may not have been made. */
export class DatabaseAway extends Error {}
