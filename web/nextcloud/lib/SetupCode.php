<?php

declare(strict_types=1);

namespace OCA\Towline;

use OCP\IAppConfig;

/**
 * The app's only setting: Towline's address, "#", and the shared secret. Messages are encrypted with AES-256-GCM, in
 * the format of Towline's SecretBox. A message can be opened only for the purpose that it was sealed for.
 */
class SetupCode
{
    private const PATTERN = '~^(https?://[^\s#?;,\'"]+?)/?#([\w-]{43})$~D';
    private const CIPHER = 'aes-256-gcm';

    public function __construct(private IAppConfig $config)
    {
    }

    /** Returns false if the text is not a set-up code. */
    public function save(string $code): bool
    {
        if (!preg_match(self::PATTERN, trim($code))) {
            return false;
        }
        $this->config->setValueString('towline', 'setup_code', trim($code), sensitive: true);
        return true;
    }

    /** Has no trailing slash. Empty until an admin has entered a code. */
    public function towlineUrl(): string
    {
        return $this->parts()[1] ?? '';
    }

    public function seal(array $message, string $purpose): string
    {
        $nonce = random_bytes(12);
        $json = json_encode($message, JSON_THROW_ON_ERROR);
        $encrypted = openssl_encrypt($json, self::CIPHER, $this->key(), OPENSSL_RAW_DATA, $nonce, $tag, $purpose);
        return base64_encode($nonce . $tag . $encrypted);
    }

    /** Returns null if the message was sealed with another secret or has been altered. */
    public function open(string $sealed, string $purpose): ?array
    {
        $bytes = (string) base64_decode($sealed, true);
        // OpenSSL would accept a shortened tag, which is easy to guess.
        if (strlen($bytes) <= 28) {
            return null;
        }
        [$nonce, $tag, $encrypted] = [substr($bytes, 0, 12), substr($bytes, 12, 16), substr($bytes, 28)];
        $json = openssl_decrypt($encrypted, self::CIPHER, $this->key(), OPENSSL_RAW_DATA, $nonce, $tag, $purpose);
        return $json === false ? null : json_decode($json, true);
    }

    /** Without a code the key is random, so that no message is valid. */
    private function key(): string
    {
        return hash('sha256', $this->parts()[2] ?? random_bytes(32), true);
    }

    private function parts(): array
    {
        preg_match(self::PATTERN, $this->config->getValueString('towline', 'setup_code'), $parts);
        return $parts;
    }
}
