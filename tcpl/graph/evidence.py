"""A short reason for an edge, made of facts that can be checked against the lectures."""

from collections import defaultdict

from tcpl.graph.records import Graph, Mention


class Evidence:
    def __init__(self, graph: Graph) -> None:
        self.names = {concept.id: concept.name for concept in graph.concepts}
        self.titles = {resource.id: resource.title for resource in graph.resources}
        self.mentions: dict[str, dict[str, Mention]] = defaultdict(dict)  # by concept, then resource
        for mention in graph.mentions:
            self.mentions[mention.concept][mention.resource] = mention
        self.courses = {resource.id: (resource.course, resource.position or 0) for resource in graph.resources}

    def describe(self, prerequisite: str, concept: str) -> str:
        later = self._home(concept)
        earlier = self._home(prerequisite, course=self.courses[later.resource][0] if later else None)
        facts = [self._where(prerequisite, earlier), self._where(concept, later)]
        if later and (use := self.mentions[prerequisite].get(later.resource)):
            often = "once" if use.times == 1 else f"{use.times} times"
            facts[1] += f", which mentions {self.names[prerequisite]} {often}"
        return f"{'; '.join(facts)}."

    def _home(self, concept: str, course: str | None = None) -> Mention | None:
        """Where it is first taught, in `course` or else in the course that says most of it; failing that, most used."""
        mentions = list(self.mentions[concept].values())
        taught = sorted((m for m in mentions if m.teaches), key=lambda m: self.courses[m.resource][1])
        busiest = max(taught or mentions, key=lambda m: m.times, default=None)
        for wanted in (course, self.courses[busiest.resource][0] if busiest else None):
            if wanted and (here := [m for m in taught if self.courses[m.resource][0] == wanted]):
                return here[0]
        return busiest

    def _where(self, concept: str, mention: Mention | None) -> str:
        if not mention:
            return f"{self.names[concept]} is never mentioned"
        verb = "taught" if mention.teaches else "mentioned"
        place = f"{self.names[concept]} is {verb} in “{self.titles[mention.resource]}”"
        if mention.first_seconds is None:
            return place
        minutes, seconds = divmod(int(mention.first_seconds), 60)
        return f"{place} from {minutes}:{seconds:02}"
