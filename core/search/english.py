"""What a stemmer does not know about English."""

# A question says "did we build" where the answer says "built".
_IRREGULAR = """
    become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken bring/brought build/built buy/bought
    catch/caught choose/chose/chosen come/came deal/dealt dig/dug draw/drew/drawn drink/drank/drunk drive/drove/driven
    eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown forget/forgot/forgotten
    freeze/froze/frozen get/got/gotten give/gave/given go/goes/went/gone grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt leave/left lend/lent lose/lost make/made
    mean/meant meet/met override/overrode/overridden overwrite/overwrote/overwritten pay/paid rebuild/rebuilt
    rerun/reran rewrite/rewrote/rewritten ride/rode/ridden run/ran say/said see/saw/seen seek/sought sell/sold send/sent
    shoot/shot show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood
    steal/stole/stolen stick/stuck swim/swam take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wake/woke/woken wear/wore/worn win/won write/wrote/written
    child/children foot/feet index/indices man/men mouse/mice person/people tooth/teeth woman/women
"""
_FAMILIES = {word: family.split("/") for family in _IRREGULAR.split() for word in family.split("/")}


def other_forms(word: str) -> list[str]:
    return [form for form in _FAMILIES.get(word.lower(), ()) if form != word.lower()]
