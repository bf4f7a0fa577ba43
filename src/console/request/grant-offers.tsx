import type { MouseEvent, ReactNode } from "react";
import { formatDuration } from "../../base/duration.ts";
import type { ApprovalRecord, GrantOffer } from "../../model/api.ts";
import { projectNamedBy } from "../../model/grant-entries.ts";
import type { OfferDurations } from "../../server/console/protocol.ts";
import { useLoad } from "../data/use-load.ts";
import { Code, VisibleText } from "../parts/visible-text.tsx";

interface GrantOffersProps {
  record: ApprovalRecord;
  /** This session may allow the request now. */
  mayAllow: boolean;
  isDimmed: boolean;
  onPress(offer: GrantOffer, event: MouseEvent): void;
}

/** A request's offers are fixed when it opens. Their durations load later, into a line that is kept free for them. */
export function GrantOffers({ record, mayAllow, isDimmed, onPress }: GrantOffersProps): ReactNode {
  const { id, request, grants = [] } = record;
  const { value: lastsMs } = useLoad<OfferDurations>(grants.length > 0 ? `console/approvals/${id}/offers` : null);
  if (grants.length === 0) return null;
  const button = (offer: GrantOffer): ReactNode => {
    const ms = lastsMs?.[offer.id];
    return (
      <button
        key={offer.id}
        type="button"
        disabled={!mayAllow}
        aria-disabled={isDimmed}
        onClick={(event) => onPress(offer, event)}
      >
        <span className="lines label">
          <VisibleText text={offer.label} />
        </span>
        {/* An empty line has no baseline, so the folder beside it would move when the text came. */}
        <small className="one-line">{ms ? `Lasts ${formatDuration(ms)}` : "\u00A0"}</small>
        {offer.id === "project" && <Code text={projectNamedBy(request) ?? ""} />}
      </button>
    );
  };
  return (
    <fieldset className="offers">
      <legend>Or allow it, and stop asking about</legend>
      {grants.map(button)}
    </fieldset>
  );
}
