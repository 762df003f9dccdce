/** `06:30` as cron for every day. Any other text is taken to be cron already. */
export function cronOf(text: string): string {
  const [, hour, minutes] = /^\s*(\d{1,2}):(\d\d)\s*$/.exec(text) ?? [];
  return hour ? `${Number(minutes)} ${Number(hour)} * * *` : text;
}

/** The reverse: cron that is no plain time of day stays as it is. */
export function timeOfCron(cron: unknown): string {
  return String(cron ?? '').replace(
    /^(\d+) (\d+) \* \* \*$/,
    (_cron, minutes: string, hour: string) => `${hour.padStart(2, '0')}:${minutes.padStart(2, '0')}`,
  );
}
