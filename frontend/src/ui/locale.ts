/** How this person writes dates and numbers: as their browser does, unless they have chosen a locale in it. */
const KEY = "kirto.locale";

export const CHOSEN_LOCALE = globalThis.window?.localStorage.getItem(KEY) ?? undefined;
export const LOCALE = new Intl.NumberFormat(CHOSEN_LOCALE).resolvedOptions().locale;

/** With no locale, the browser's is used again. The page loads afresh. */
export function chooseLocale(locale: string | undefined): void {
  if (locale) localStorage.setItem(KEY, locale);
  else localStorage.removeItem(KEY);
  location.reload();
}

/** What a person typed, in the spelling that the API takes, or why it cannot be read. Blank text has the value "". */
export type Reading = { value: string; error?: undefined } | { value?: undefined; error: string };

/** Typed or pasted text without invisible characters, and with plain digits and spaces. */
export const tidied = (text: string) =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim();
