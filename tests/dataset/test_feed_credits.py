from rhapsody_dataset.sources.feeds import parse_feed

FEED = b"""<rss xmlns:podcast="https://podcastindex.org/namespace/1.0"
xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><title>Bees</title>
<itunes:author>Hive Media</itunes:author><podcast:person role="host">Cy Okafor</podcast:person>
<item><enclosure url="a.mp3" type="audio/mpeg"/>
<description><![CDATA[<p>Mites &amp; <b>more</b></p><ul><li>00:00 Hello</li></ul>https://bees.example/?token=secret]]></description>
<podcast:person>Ada Lovell</podcast:person>
<podcast:person role="Guest" href="https://bees.example/bo">Bo "B" Tanaka &amp; Co</podcast:person>
<podcast:person group="writing" role="Editor">Di Rossi</podcast:person>
</item></channel></rss>"""


def test_an_items_people_are_its_own_hosts_and_guests():
    assert parse_feed(FEED).items[0].people == ("Ada Lovell", 'Bo "B" Tanaka & Co')


def test_the_shows_cast_is_only_credited():
    assert parse_feed(FEED).items[0].authors == "Hive Media, Cy Okafor"


def test_an_items_description_is_lines_of_text_without_links():
    assert parse_feed(FEED).items[0].description == "Mites & more\n00:00 Hello"
