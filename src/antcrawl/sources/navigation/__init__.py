"""The links that a site keeps as data: its menus, its redirect maps, and buttons and pictures in front matter."""
