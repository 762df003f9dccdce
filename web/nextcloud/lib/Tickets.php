<?php

declare(strict_types=1);

namespace OCA\Towline;

use OC\Authentication\Token\IProvider;
use OCP\Authentication\Exceptions\CredentialsUnavailableException;
use OCP\Authentication\Exceptions\PasswordUnavailableException;
use OCP\Authentication\LoginCredentials\IStore;
use OCP\Authentication\Token\IToken;
use OCP\IConfig;
use OCP\ISession;
use OCP\IUserSession;

/** Vouches for the signed-in user. Only Towline can read a ticket, so the browser never sees the app password. */
class Tickets
{
    public function __construct(
        private SetupCode $code,
        private IUserSession $userSession,
        private ISession $session,
        private IConfig $config,
        private IStore $credentials,
        // Nextcloud has no public interface that creates an app password.
        private IProvider $tokens,
    ) {
    }

    /** Returns why this session gets no ticket, or null if it gets tickets. */
    public function refusal(): ?string
    {
        if ($this->code->towlineUrl() === '') {
            return 'Towline is not set up. An admin must enter the set-up code in Nextcloud.';
        }
        // Such a session could otherwise obtain access that outlives the session.
        if ($this->session->exists('app_password') || $this->userSession->getImpersonatingUserID() !== null) {
            return 'Towline cannot be used with an app password, or while an admin impersonates a user.';
        }
        return null;
    }

    public function issue(string $purpose, string $state, bool $hasConsented): string
    {
        $uid = $this->userSession->getUser()->getUID();
        return $this->code->seal([
            'id' => bin2hex(random_bytes(16)),
            'issuedAt' => time(),
            'uid' => $uid,
            'userKey' => $this->keyOf($uid),
            'state' => $state,
            'login' => $hasConsented ? $this->createAppPassword($uid) : null,
        ], $purpose);
    }

    /** Nextcloud deletes the key with its user, so a new user with the same id does not get the old Towline account. */
    private function keyOf(string $uid): string
    {
        if ($this->config->getUserValue($uid, 'towline', 'key') === '') {
            $this->config->setUserValue($uid, 'towline', 'key', bin2hex(random_bytes(16)));
        }
        return $this->config->getUserValue($uid, 'towline', 'key');
    }

    private function createAppPassword(string $uid): array
    {
        // Encryption and some external storages need the login password. A single sign-on has no such password.
        try {
            $credentials = $this->credentials->getLoginCredentials();
            [$loginName, $loginPassword] = [$credentials->getLoginName(), $credentials->getPassword()];
        } catch (CredentialsUnavailableException | PasswordUnavailableException) {
            [$loginName, $loginPassword] = [$uid, null];
        }
        $password = bin2hex(random_bytes(36));
        $this->tokens->generateToken($password, $uid, $loginName, $loginPassword, 'Towline', IToken::PERMANENT_TOKEN);
        return ['username' => $loginName, 'password' => $password];
    }
}
