"""From bytes to links, anchors and text. No network and no clock."""
