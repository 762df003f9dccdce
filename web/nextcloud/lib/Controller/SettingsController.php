<?php

declare(strict_types=1);

namespace OCA\Towline\Controller;

use OCA\Towline\SetupCode;
use OCP\AppFramework\Controller;
use OCP\AppFramework\Http\Attribute\FrontpageRoute;
use OCP\AppFramework\Http\RedirectResponse;
use OCP\IRequest;
use OCP\IURLGenerator;

class SettingsController extends Controller
{
    public function __construct(IRequest $request, private SetupCode $setupCode, private IURLGenerator $urls)
    {
        parent::__construct('towline', $request);
    }

    #[FrontpageRoute(verb: 'POST', url: '/settings')]
    public function save(string $code = ''): RedirectResponse
    {
        $query = ['section' => 'additional', 'towline' => $this->setupCode->save($code) ? 'saved' : 'invalid'];
        return new RedirectResponse($this->urls->linkToRoute('settings.AdminSettings.index', $query));
    }
}
