// Numbers and times for people. Times come as text, such as 2024-03-05 09:30:00.25+00, and stay
// text, since a Date would lose their microseconds.

export const DAY = 86_400_000;

export const count = (number) => Number(number).toLocaleString("en-US");

export const counted = (number, one, many = `${one}s`) =>
  `${count(number)} ${Number(number) === 1 ? one : many}`;

// Exact, and a day when it is midnight.
export const moment = (time) => time.replace(/\+00$/, "").replace(/ 00:00:00$/, "");

export const toSecond = (time) => moment(time).replace(/\.\d+$/, "");

export const dayOf = (time) => time.slice(0, "YYYY-MM-DD".length);

export const addDays = (day, days) => dayOf(new Date(Date.parse(day) + days * DAY).toISOString());

export const endOf = (day) => `${day} 23:59:59.999999`;

export function span(days) {
  const [size, unit] =
    days >= 1 ? [days, "day"] : days >= 1 / 24 ? [days * 24, "hour"] : [days * 1440, "minute"];
  return counted(size.toFixed(size < 100 ? 1 : 0), unit);
}
