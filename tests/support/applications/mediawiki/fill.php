<?php
// Fills a wiki with 30 articles of three revisions each. The faults are in $faults, and Landing is an orphan.
require getenv('MW_INSTALL_PATH') . '/maintenance/Maintenance.php';

class Fill extends Maintenance {
    private function prose($count) {
        $words = explode(' ', 'the colony keeps its brood in a warm chamber and moves it twice each day as sun crosses '
            . 'mound while workers carry seeds leaves water along narrow trails past roots stones under old trees');
        return ucfirst(implode(' ', array_map(fn() => $words[mt_rand(0, count($words) - 1)], range(1, $count)))) . '.';
    }

    private function save($name, $text) {
        $title = Title::newFromText($name);
        MediaWiki\MediaWikiServices::getInstance()->getWikiPageFactory()->newFromTitle($title)
            ->doUserEditContent(ContentHandler::makeContent($text, $title), User::newFromName('Admin'), 'Edited');
        DeferredUpdates::doUpdates();
    }

    public function execute() {
        mt_srand(1);
        $faults = [
            3 => '[[Wanted article]]',
            11 => '[[Species 2#No such section]]',
            17 => '[{{SERVER}}/files/report.pdf the report]',
            23 => '[{{SERVER}}/wiki/Deleted_article an article]',
        ];
        $list = '';
        for ($n = 1; $n <= 30; $n++) {
            $text = $this->prose(70) . "\n== Nest ==\n" . $this->prose(50) . ' [[Species ' . ($n % 30 + 1) . '#Nest]]';
            // Only an old revision has this link, so it is no fault of the wiki.
            $this->save("Species $n", "$text [[Abandoned draft $n]]");
            $this->save("Species $n", $text .= "\n== Food ==\n" . $this->prose(50));
            $this->save("Species $n", "$text " . ($faults[$n] ?? '') . "\n[[Category:Species]]");
            $list .= $n % 3 ? '' : "* [[Species $n]]\n";
        }
        foreach (['Category:Species', 'Landing', 'Ants:About', 'Ants:Privacy policy', 'Ants:General disclaimer'] as $name) {
            $this->save($name, $this->prose(60));
        }
        $this->save('Wood ant', '#REDIRECT [[Species 1]]');
        $this->save('Main Page', $this->prose(60) . " [[Wood ant]]\n$list");
        // The wiki is idle from the start, so that its lists of recent changes do not depend on when it was filled.
        $this->getDB(DB_PRIMARY)->delete('recentchanges', '*');
    }
}

$maintClass = Fill::class;
require RUN_MAINTENANCE_IF_MAIN;
