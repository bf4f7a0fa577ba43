import { type MouseEvent, type ReactNode, useState } from "react";
import type { GrantOffer } from "../../model/api.ts";
import { VisibleText } from "../parts/visible-text.tsx";

interface GrantOffersProps {
  offers: GrantOffer[];
  /** This session may allow the request now. */
  mayAllow: boolean;
  isDimmed: boolean;
  onPress(offer: GrantOffer, event: MouseEvent): void;
}

/** The offers stay as they were first drawn, so that no button moves or changes its meaning. One that is gone is disabled. */
export function GrantOffers({ offers, mayAllow, isDimmed, onPress }: GrantOffersProps): ReactNode {
  const [drawn] = useState(offers);
  if (drawn.length === 0) return null;
  const isOnOffer = (offer: GrantOffer): boolean =>
    offers.some((each) => each.id === offer.id && each.label === offer.label);
  return (
    <fieldset className="offers">
      <legend>Or allow it, and stop asking about</legend>
      {drawn.map((offer) => (
        <button
          key={offer.id}
          type="button"
          disabled={!mayAllow || !isOnOffer(offer)}
          aria-disabled={isDimmed}
          onClick={(event) => onPress(offer, event)}
        >
          <span className="lines">
            <VisibleText text={offer.label} />
          </span>
        </button>
      ))}
    </fieldset>
  );
}
