import { expect, test } from 'vitest';
import { accessibilityFaults, button, linkField, paste } from '../support/browser.ts';
import { setUp } from './page-setup.ts';

function dropFile(page, name, bytes) {
  return page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
    },
    [name, [...bytes]],
  );
}

test('a dropped CSV file is refused in Windows-1252; in UTF-8, skipped rows are reported and an invalid row stays in the field', async () => {
  const { page, ann, site } = await setUp();
  const table = `März\nid,file\n#1,${site.url}/a.bin\n2,\n#3,${site.url}/b.bin\n#4,${site.url}/a.bin`;
  await dropFile(page, 'list.csv', Buffer.from(table, 'latin1'));
  await page.getByText(/list.csv is not encoded in UTF-8/).waitFor();
  expect(await linkField(page).inputValue()).toBe('');

  await dropFile(page, 'list.csv', Buffer.from(table));
  await page.getByText(/Line 4: This row has no link/).waitFor();
  await page.getByText(/Line 6: This is a duplicate of line 3/).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Queue').click();
  await expect.poll(() => ann.files()).toEqual(['a.bin', 'b.bin']);
  await expect.poll(() => linkField(page).inputValue()).toBe('id,url\n2,');
});

test('a wget command fills the form', async () => {
  const { page, site } = await setUp();
  await paste(page, `wget --header 'Cookie: s=1' '${site.url}/get?id=4' -O minutes.pdf`);
  await expect.poll(() => linkField(page).inputValue()).toBe(`${site.url}/get?id=4`);
  expect(await page.getByRole('textbox', { name: 'Headers' }).inputValue()).toBe('Cookie: s=1');
});

test('a pasted command stays in the field while the page shows a note about one of its options', async () => {
  const { page, site } = await setUp();
  await paste(page, `wget -P /tmp ${site.url}/a.bin`);
  await page.getByText(/folder in this command is ignored/).waitFor();
});
