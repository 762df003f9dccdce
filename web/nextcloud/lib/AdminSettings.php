<?php

declare(strict_types=1);

namespace OCA\Towline;

use OCP\AppFramework\Http\TemplateResponse;
use OCP\IRequest;
use OCP\IURLGenerator;
use OCP\Settings\ISettings;

class AdminSettings implements ISettings
{
    public function __construct(private SetupCode $code, private IURLGenerator $urls, private IRequest $request)
    {
    }

    public function getForm(): TemplateResponse
    {
        return new TemplateResponse('towline', 'settings', [
            'action' => $this->urls->linkToRoute('towline.settings.save'),
            'towlineUrl' => $this->code->towlineUrl(),
            'result' => $this->request->getParam('towline'),
        ]);
    }

    public function getSection(): string
    {
        return 'additional';
    }

    public function getPriority(): int
    {
        return 50;
    }
}
