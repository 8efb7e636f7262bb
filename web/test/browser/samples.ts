export const lease = [
  "This lease is made between Harbour Properties and the tenant, for the second floor of 14 Quay Street.",
  "Rent is due on the first day of each month. A late fee of 40 euros is charged after five working days.",
  "Either party may end the lease with three months of written notice. The deposit is returned within 30 days.",
];

/** Text that is different for each name, and makes about as many passages as it has paragraphs. */
export function prose(name: string, paragraphs = 1): string {
  const sentence = (i: number) => `Section ${i + 1} of ${name} says how the pumps are checked and logged. `;
  return Array.from({ length: paragraphs }, (_, i) => sentence(i).repeat(9)).join("\n\n");
}

/** Each section is a passage. */
export const handbook = `# Trains

Book second class for journeys under four hours. Keep the ticket, since the booking alone is no receipt.

# Hotels

A hotel may cost up to 150 euros per night, and 190 euros in London and Paris. Breakfast counts towards that.

# Meals

Meals are refunded up to 40 euros a day. Alcohol is not refunded.

# Claims

Send each claim to the finance team within 30 days. It is paid with the next salary.
`;
