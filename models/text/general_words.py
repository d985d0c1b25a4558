"""Lists the words that anyone might use of any fault, and that therefore say nothing about a particular one."""

from models.text.tokens import terms

_FAULT = """
    abnormal annoying awful bad badly behave behavior behaviour bizarre blew blow blown borked break breakage broke
    broken bug buggy bust busted chaos choke crap crash crashed dead defect defective die died dies disaster dying
    error exception explode fail failed failure fault faulty fix fixed flaky freeze froze frozen function functional
    functioning garbage glitch hang haywire horrible hosed hung incorrect incorrectly issue junk kaput malfunction
    mess messed misbehave mistake nightmare odd outage problem problematic regression respond responding rubbish
    ruined screwed sideways slow slowly stall stop stopped strange strangely stuck suck terrible trouble ugly unable
    unexpected unexpectedly unreliable unresponsive unstable unusable useless weird wonky worse worst wrong
"""
_PLEA = """
    advance advice advise angry annoyed anybody anyone apologies appreciate appreciated asap assist assistance
    attention best boss care cheers colleague company complain complaining confused contact critical customer deadline
    dear desperate disappointed disappointing emergency escalate everybody everyone fed folks friend frustrated
    frustrating furious glad grateful greetings guy hate hello help hey hi hope hurry idea immediate immediately
    important investigate kind kindly lol love mad madam major manager money nobody omg paid pay people pls plz
    priority question quick quickly refund regards reply resolve ridiculous serious seriously severe shame sincerely
    sir solution solve somebody someone soon sorry suggest suggestion support team tell thank thx tired unacceptable
    unbelievable unfortunately unhappy upset urgent urgently wasted worried wtf
"""
_TIME = """
    afternoon ago already always anymore constantly currently day earlier evening ever every everytime frequently
    friday hour intermittent intermittently last lately later latest long longer minute moment monday month morning
    never new newest next night occasionally often old previous previously random randomly rarely recent recently
    saturday since sometimes still sudden suddenly sunday thursday time today tomorrow tonight tuesday twice usual
    usually wednesday week weekend year yesterday yet
"""
_THING = """
    anything anywhere app application attached attachment business case code computer description detail environment
    everything everywhere feature info information laptop machine matter message none nonsense nothing nowhere office
    part pc place prod product production program programme project reason release report screenshot service setup
    side site situation software something somewhere step stuff subject summary system tbd thing ticket title todo
    tool untitled user version way
"""
_ACTION = """
    able appear ask became become began begin believe bother came cause check click come expect face facing feel
    figure find found gave get getting give given go goes going gone got guess happen happened helped install keep
    kept knew know known launch let like look looked made make mean need notice occur open ran reboot receive
    reinstall reproduce restart run said saw say see seem seemed seen show shown start started take test think thought
    throw told took tried try trying understand update upgrade use used using wait want went wonder work worked
    working
"""
_OTHER = """
    absolutely actual actually almost another anyway aren around away back basically big bit cant certain clue
    completely correct correctly couldn couple definitely didnt different doesnt dont either else enough entire
    entirely even exactly far fine first good great hasn haven huge im instead isnt ive kinda least less little lot
    many may maybe might much must nice normal normally obviously ok okay one overall perfectly perhaps possible
    possibly pretty probably proper properly quite rather real really right several shouldn simply somehow sort sure
    though three total totally two various wasn well weren whatever whenever whole without wont wouldn yes
"""
GENERAL_TERMS = frozenset(terms(" ".join([_FAULT, _PLEA, _TIME, _THING, _ACTION, _OTHER])))
