import { expect, test } from 'vitest';
import { readDownloadCommand } from './download-command.ts';

const requestOf = (command) => readDownloadCommand(command).request;

test('a curl command with bash quoting is parsed', () => {
  const command = String.raw`curl 'https://example.com/a?ids\[\]=1&b=2' \
  -H 'accept: */*' \
  -b $'id=it\'s\u0021' -H "Cookie: more=\"1\"" \
  -H 'x-empty;' --compressed`;
  expect(requestOf(command)).toEqual({
    url: 'https://example.com/a?ids[]=1&b=2',
    headers: { accept: '*/*', Cookie: `id=it's!; more="1"`, 'x-empty': '' },
  });
});

test('a curl command with Windows cmd quoting is parsed', () => {
  const command =
    'curl ^"https://example.com/a?x=1^&y=^%^20^" ^\r\n  -H ^"sec-ch-ua: ^\\^"Chromium^\\^";v=^\\^"156^\\^"^"';
  expect(requestOf(command)).toEqual({
    url: 'https://example.com/a?x=1&y=%20',
    headers: { 'sec-ch-ua': '"Chromium";v="156"' },
  });
});

test('a hand-typed curl command with a prompt, combined options and a pipe is parsed', () => {
  expect(
    requestOf('$ curl -fsSLo out/tool.tgz -u me:p:@ss -A Mine -X GET --retry 3 https://example.com/a | tar x'),
  ).toEqual({
    url: 'https://me:p%3A%40ss@example.com/a',
    name: 'tool.tgz',
    headers: { 'User-Agent': 'Mine' },
  });
});

test('command substitutions in single quotes are kept as plain text', () => {
  expect(requestOf("curl https://example.com/a -H 'x: $(reboot) `id`'; reboot").headers).toEqual({
    x: '$(reboot) `id`',
  });
});

test.for([
  ["curl https://example.com --data-raw 'a=1'", /sends data/],
  ['curl -XPOST https://example.com', /sends data/],
  ['curl -b cookies.txt https://example.com', /from a file/],
  ['curl -H @headers.txt https://example.com', /Name: value/],
  ["curl 'https://example.com", /without a closing quote/],
  ['curl https://example.com/a && curl https://example.com/b', /more than one command/],
  ['wget https://example.com/a https://example.com/b', /wget command must have exactly one link/],
  ['wget --post-data a=1 https://example.com', /sends data/],
  ['wget --method=POST https://example.com', /sends data/],
  ['wget --load-cookies c.txt https://example.com', /from a file/],
  ['wget -ci links.txt', /links from a file/],
  ['wget -rnp https://example.com', /downloads recursively/],
  ['wget --ask-password https://example.com', /prompts for a password/],
  ['wget https://example.com/v$VERSION/a.zip', /shell expression/],
  ['curl -H "Authorization: Bearer $TOKEN" https://example.com', /shell expression/],
  ['wget "https://example.com/$(uname -s)/a"', /shell expression/],
  ['wget https://example.com/`uname`/a', /shell expression/],
  ['wget https://example.com/a;v2 -O a', /text after ";"/],
  ['`wget https://example.com/a` or `wget https://example.com/b`', /Another link/],
  ['curl -r 0-99 https://example.com', /part of the file/],
  ['curl -L', /exactly one link/],
])('the command %s is rejected with a reason', ([command, reason]) => {
  expect(() => requestOf(command)).toThrow(reason);
});

const url = 'https://example.com/get?id=4';

test.for([
  [`wget ${url}`, {}],
  [`sudo /usr/bin/wget -c -nc -np -t 0 --tries=3 --timeout 5 -o log -e robots=off "${url}" # it's big`, {}],
  [`!wget -qO- ${url} | tar x`, {}],
  [`wget -qO dir/a.zip ${url}`, { name: 'a.zip' }],
  [`wget -O - ${url} > a.zip 2>/dev/null`, { name: 'a.zip' }],
  [`curl -L ${url} >a.zip`, { name: 'a.zip' }],
  [`wget.exe ${url} --output-document="my file.pdf" -P docs`, { name: 'my file.pdf', folder: 'docs' }],
  [
    `wget --header 'Cookie: s=1' \\\n --header="X-Key: a=b" -U Mine --referer=https://example.com/ '${url}'`,
    { headers: { Cookie: 's=1', 'X-Key': 'a=b', 'User-Agent': 'Mine', Referer: 'https://example.com/' } },
  ],
  [`wget --user me --http-password=p@ss ${url}`, { url: 'https://me:p%40ss@example.com/get?id=4' }],
  [`wget ${url} -O a.zip > wget.log 2>&1`, { name: 'a.zip' }],
  [`wget ${url} > wget.log`, {}],
  [`wget ${url} &> wget.log`, {}],
  [`curl -o a.zip ${url} > log.txt`, { name: 'a.zip' }],
  [`curl -LO ${url} > log.txt`, {}],
  [`curl -o - ${url} 1> a.zip`, { name: 'a.zip' }],
  [`wget ${url};jsessionid=4`, { url: `${url};jsessionid=4` }],
  [`curl -O ${url};unzip a.zip`, {}],
  [`wget -P /tmp ${url}`, {}],
  [`curl --output-dir ~/Downloads -O ${url}`, {}],
  [`curl --retry-max-time 60 --cacert c.pem -D - -w '%{http_code}' ${url}`, {}],
  [`curl --oauth2-bearer t ${url}`, { headers: { Authorization: 'Bearer t' } }],
  [`- \`wget -O a.zip ${url}\` (the installer)`, { name: 'a.zip' }],
  [`curl '${url}' -H 'a: $b' -H $'c: $d' -H "e: \\$f" | tee $LOG`, { headers: { a: '$b', c: '$d', e: '$f' } }],
  [`curl ^"${url}^" -b ^"a=1^$o2$g3^"`, { headers: { Cookie: 'a=1$o2$g3' } }],
  [`curl "${url}" -H "User-Agent: Mozilla/5.0" -H "a: 1$o2"`, { headers: { 'User-Agent': 'Mozilla/5.0', a: '1$o2' } }],
])('the command %s is parsed into the expected request', ([command, request]) => {
  expect(requestOf(command)).toEqual({ url, ...request });
});

test.for([
  ['curl --ssl-reqd -u me:pw -O ftp://example.com/a', 'ftps://me:pw@example.com:21/a'],
  ['curl --ftp-ssl --ftp-method nocwd ftp://example.com:2121/a', 'ftps://example.com:2121/a'],
  ['curl --ssl https://example.com/a', 'https://example.com/a'],
  ['wget --ftp-user=me --ftp-password=pw ftp://example.com/a', 'ftp://me:pw@example.com/a'],
])('the command %s yields a link with the right scheme and login', ([command, url]) => {
  expect(requestOf(command)).toEqual({ url });
});
