import { NEXTCLOUD_APP_ARCHIVE, NEXTCLOUD_VERSIONS, type NextcloudSettings } from '@towline/shared';
import { Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useSession } from '../../api/session.ts';
import { askToAllowHost } from '../../ui/allow-host.ts';
import { Button } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { CopyField } from '../../ui/CopyField.tsx';
import { TextField } from '../../ui/Field.tsx';
import { Form } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { pageHref } from '../../ui/route.ts';
import { Section } from '../../ui/Section.tsx';
import { toast } from '../../ui/Toasts.tsx';

type Testing = ReturnType<typeof useApiMutation<'testNextcloud'>>;

const TEST_INPUT = { body: { page: api.serverUrl } };

function SetupTest({ testing }: { testing: Testing }): ReactNode {
  const test = (): void => testing.mutate(TEST_INPUT);
  return (
    <>
      <Button busy={testing.isPending} onClick={test}>
        {testing.isPending ? 'Please wait…' : 'Test the set-up'}
      </Button>
      <ErrorNotice error={testing.error} />
      {testing.data?.checks.map(({ ok, message, blockedHost }) => (
        <Notice key={message} tone={ok ? 'good' : 'bad'}>
          <div className="cluster spread">
            {message}
            {blockedHost && <Button onClick={() => askToAllowHost(blockedHost, test)}>Allow the host</Button>}
          </div>
        </Notice>
      ))}
    </>
  );
}

interface StepsProps {
  settings: NextcloudSettings;
  /** Null unless the secret has just been created. */
  secret: string | null;
  testing: Testing;
  replaceSecret(): Promise<unknown>;
}

function SetupSteps({ settings, secret, testing, replaceSecret }: StepsProps): ReactNode {
  const isLinked = Boolean(useSession()?.account?.nextcloudUser);
  const askToReplace = (): unknown =>
    askToConfirm({
      title: 'Create a new set-up code?',
      text: 'The current code stops working. Nobody can use “Upload by link” or sign in with Nextcloud until you enter the new code in Nextcloud.',
      submitLabel: 'Create',
      run: replaceSecret,
    });
  return (
    <Section title="Set up the Nextcloud app">
      <ol className="steps">
        <li>
          <p>
            Download the app, and unpack it in Nextcloud’s <code>apps</code> or <code>custom_apps</code> folder.
          </p>
          <a className="button" href={NEXTCLOUD_APP_ARCHIVE} download>
            <Download aria-hidden />
            Download the app
          </a>
        </li>
        <li>
          Enable Towline on Nextcloud’s Apps page, or run <code>occ app:enable towline</code>.
        </li>
        <li>
          <p>
            Enter the set-up code in{' '}
            <a href={`${settings.url}/index.php/settings/admin/additional`} target="_blank" rel="noreferrer">
              Nextcloud’s additional settings
            </a>
            .
          </p>
          {secret ? (
            <CopyField
              label="Set-up code"
              value={`${api.serverUrl}#${secret}`}
              hint="Copy the code now. It is not shown again. Keep it secret, because it gives access to every linked account."
            />
          ) : (
            <Button onClick={askToReplace}>Create a new code</Button>
          )}
        </li>
        <li>
          <p>Check that Towline and Nextcloud work together.</p>
          <SetupTest testing={testing} />
        </li>
        {!isLinked && (
          <li>
            If you use this Nextcloud yourself, <a href={pageHref('settings/account')}>link your account</a>. Otherwise
            you get a second Towline account.
          </li>
        )}
      </ol>
    </Section>
  );
}

export function NextcloudSection(): ReactNode {
  const { data, error } = useApiQuery('getNextcloud', {});
  const saving = useApiMutation('setNextcloud', 'getNextcloud', 'session');
  const removing = useApiMutation('removeNextcloud', 'getNextcloud', 'session');
  const testing = useApiMutation('testNextcloud');
  const [secret, setSecret] = useState<string | null>(null);
  if (!data) return <ErrorNotice error={error} />;
  const { settings } = data;

  async function save(address: string, group: string, newSecret: boolean): Promise<void> {
    const reply = await saving.mutateAsync({ body: { address, group, newSecret } });
    testing.reset();
    if (reply.secret) return setSecret(reply.secret);
    const problem = (await testing.mutateAsync(TEST_INPUT)).checks.find(({ ok }) => !ok);
    toast(
      problem
        ? `The settings have been saved, but the test has failed. ${problem.message}`
        : 'The settings have been saved.',
    );
  }

  const askToTurnOff = (): unknown =>
    askToConfirm({
      title: 'Turn off the Nextcloud app?',
      text: '“Upload by link” and the sign-in with Nextcloud stop working. Accounts, connections and queued downloads are kept.',
      submitLabel: 'Turn off',
      danger: true,
      run: () => removing.mutateAsync({}),
    });

  return (
    <>
      <Section
        title="Nextcloud"
        description={`The users of your Nextcloud get “Upload by link” in Files, and can sign in to Towline without a second account. The app supports Nextcloud ${NEXTCLOUD_VERSIONS.min} to ${NEXTCLOUD_VERSIONS.max}.`}
      >
        <Form
          key={JSON.stringify(settings)}
          submitLabel="Save"
          onSubmit={(values: FormValues) => save(values('address'), values('group'), false)}
          extraButtons={settings && <Button onClick={askToTurnOff}>Turn off</Button>}
        >
          <div className="columns">
            <TextField
              name="address"
              label="Nextcloud address"
              placeholder="cloud.example.com"
              defaultValue={settings?.url}
              hint={settings && 'Another address needs a new set-up code.'}
              required
            />
            <TextField
              name="group"
              label="Group (optional)"
              defaultValue={settings?.group}
              hint="Only the members of this Nextcloud group can use Towline. Without a group, all users can."
            />
          </div>
        </Form>
      </Section>
      {settings && (
        <SetupSteps {...{ settings, secret, testing }} replaceSecret={() => save(settings.url, settings.group, true)} />
      )}
    </>
  );
}
