<?php

declare(strict_types=1);

namespace OCA\Towline\Controller;

use OCA\Towline\SetupCode;
use OCP\App\IAppManager;
use OCP\AppFramework\Controller;
use OCP\AppFramework\Http\Attribute\FrontpageRoute;
use OCP\AppFramework\Http\Attribute\NoCSRFRequired;
use OCP\AppFramework\Http\Attribute\PublicPage;
use OCP\AppFramework\Http\JSONResponse;
use OCP\Authentication\Exceptions\InvalidTokenException;
use OCP\Authentication\Token\IProvider;
use OCP\IConfig;
use OCP\IGroupManager;
use OCP\IRequest;
use OCP\IUserManager;

/** Tells the Towline server which users may still use Towline. This route changes nothing. */
class StatusController extends Controller
{
    public function __construct(
        IRequest $request,
        private SetupCode $code,
        private IConfig $config,
        private IAppManager $apps,
        private IUserManager $users,
        private IGroupManager $groups,
        private IProvider $tokens,
    ) {
        parent::__construct('towline', $request);
    }

    #[PublicPage]
    #[NoCSRFRequired]
    #[FrontpageRoute(verb: 'POST', url: '/status')]
    public function status(string $query = ''): JSONResponse
    {
        $message = $this->code->open($query, 'status query');
        if ($message === null) {
            return new JSONResponse(['error' => 'wrong_secret'], 403);
        }
        ['id' => $id, 'group' => $group, 'users' => $users] = $message;
        $status = [
            'nextcloudVersion' => (int) $this->config->getSystemValueString('version'),
            'appVersion' => $this->apps->getAppVersion('towline'),
            'towlineUrl' => $this->code->towlineUrl(),
            'time' => time(),
            'groupExists' => $group === '' || $this->groups->groupExists($group),
            'users' => array_map(fn (array $user): array => $this->statusOf($user, $group), $users),
        ];
        return new JSONResponse(['status' => $this->code->seal($status, "status $id")]);
    }

    private function statusOf(array $query, string $group): array
    {
        $uid = $query['uid'];
        $user = $this->users->get($uid);
        return [
            'userKey' => $user ? $this->config->getUserValue($uid, 'towline', 'key') : null,
            'isEnabled' => $user && $user->isEnabled(),
            'isInGroup' => $group === '' || $this->groups->isInGroup($uid, $group),
            'isPasswordValid' => isset($query['password']) && $this->ownerOf($query['password']) === $uid,
        ];
    }

    private function ownerOf(string $appPassword): ?string
    {
        try {
            return $this->tokens->getToken($appPassword)->getUID();
        } catch (InvalidTokenException) {
            return null;
        }
    }
}
