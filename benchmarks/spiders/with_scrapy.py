"""The shop's spider in Scrapy."""

import os

import scrapy


class ShopSpider(scrapy.Spider):
    name = "shop"
    start_urls = (os.environ["SHOP"],)

    def parse(self, response):
        yield from response.follow_all(css=".categories a", callback=self.parse_list)

    def parse_list(self, response):
        for card in response.css("article.product"):
            price = card.css(".price::text").get()
            yield response.follow(card.css("h3 a::attr(href)").get(), self.parse_product, cb_kwargs={"price": price})
        yield from response.follow_all(css="li.next a", callback=self.parse_list)

    def parse_product(self, response, price):
        yield {
            "name": response.css("h1::text").get(),
            "price": price,
            "code": response.css("td.code::text").get(),
            "description": response.css("#description p::text").get(),
            "tags": response.css("a.tag::text").getall(),
        }
