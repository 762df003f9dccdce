/** Matches an e-mail address, or an international phone number of 8 to 15 digits. "24/7" is not part of a number. */
const CONTACT_METHOD = /([\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+\d(?:(?! \(?24\/7)[ ()-]{0,2}\d){7,14}(?!\d))/;

/** Splits a text into parts. Each e-mail address and phone number is a part with a link. */
export function splitContact(contact: string): { text: string; href: string | null }[] {
  return contact.split(CONTACT_METHOD).map((text, index) => {
    if (index % 2 === 0) return { text, href: null };
    return { text, href: text.includes('@') ? `mailto:${text}` : `tel:${text.replace(/\(0\)|[^+\d]/g, '')}` };
  });
}
